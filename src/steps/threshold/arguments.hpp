#pragma once

#include "steps/mask/arguments.hpp"

namespace wirespeed::gpu {

struct ThresholdPass {
    Pitched slices;
    Pitched tight;
    RowMasks masks;
    Pitched unquiet; ///< may have no rows
    Offset noises;   ///< a RowNoise for each row
    float factor;
    float offset;
};

DECLARE_KERNEL(mark_by_deviation, ThresholdPass);
DECLARE_KERNEL(mark_by_median, ThresholdPass);
DECLARE_KERNEL(mark_masked_rows, ThresholdPass);

} // namespace wirespeed::gpu
