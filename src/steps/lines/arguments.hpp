#pragma once

#include "runtime/gpu/kernels/fft_arguments.hpp"
#include "steps/lines/rules.hpp"
#include "steps/survey/arguments.hpp"

namespace wirespeed::gpu {

struct LinePass {
    SurveyedRows rows;
    PlacedFft fft;
    Pitched spectra;
    Pitched peaks;     ///< a mask of the bins
    Offset thresholds; ///< for each bin, in the other buffer
};

DECLARE_KERNEL(remove_lines, LinePass);

} // namespace wirespeed::gpu
