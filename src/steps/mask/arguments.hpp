#pragma once

#include "runtime/gpu/kernels/arguments.hpp"

namespace wirespeed::gpu {

/// The reports and masks of a plane's rows, or of the anode's.
struct RowMasks {
    Offset reports;
    Pitched ticks;
    Pitched slices;
    Pitched findings;
};

struct MaskPass {
    FrameLists lists;
    RowMasks masks;
    int rows;
    int recorded_ticks;
    int slices;
    int slices_per_period; ///< as `masked_word` takes these two
    int ticks_per_period;
};

enum { started_rows = 8 }; ///< for each block

DECLARE_KERNEL(start_reports, MaskPass);
DECLARE_KERNEL(mark_spans, MaskPass);

} // namespace wirespeed::gpu
