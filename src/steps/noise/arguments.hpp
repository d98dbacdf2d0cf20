#pragma once

#include "steps/mask/arguments.hpp"

namespace wirespeed::gpu {

struct NoisePass {
    Pitched waveforms;
    Pitched samples; ///< scratch, with a column for each slice
    RowMasks masks;
    Pitched unquiet; ///< may have no rows
};

DECLARE_KERNEL(measure_rms, NoisePass);

} // namespace wirespeed::gpu
