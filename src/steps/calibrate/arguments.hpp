#pragma once

#include "runtime/gpu/kernels/arguments.hpp"
#include "steps/calibrate/rules.hpp"

namespace wirespeed::gpu {

struct CalibrationPass {
    Pitched spectra;
    Offset rows; ///< in the other buffer
};

DECLARE_KERNEL(calibrate_rows, CalibrationPass);

} // namespace wirespeed::gpu
