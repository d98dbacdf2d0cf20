#pragma once

#include "steps/mask/arguments.hpp"
#include "steps/refine/rules.hpp"

namespace wirespeed::gpu {

struct RefinePass {
    Pitched gauss;
    Pitched rois;
    RowMasks masks;
    Pitched image; ///< with its border
    Pitched corrections;
    Offset unit;
    Offset weights; ///< in the other buffer
    int anchor_slices;
    float most_correction;
};

/// The small blocks that share a row.
enum { refining_blocks = 8 };

DECLARE_KERNEL(prepare_patches, RefinePass);
DECLARE_KERNEL(refine_rois, RefinePass);

} // namespace wirespeed::gpu
