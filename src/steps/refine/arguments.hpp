#pragma once

#include "steps/refine/rules.hpp"
#include "steps/rois/arguments.hpp"

namespace wirespeed::gpu {

struct RefinePass {
    Pitched gauss;
    RoiLists lists;
    RowMasks masks;
    Pitched image;     ///< with its border
    Pitched baselines; ///< [row][ROI]
    Pitched corrections;
    Offset unit;
    Offset weights; ///< in the other buffer
    int anchor_slices;
    float most_correction;
};

/// The blocks that share a row's pixels.
enum { refining_blocks = 2 };

DECLARE_KERNEL(prepare_patches, RefinePass);
DECLARE_KERNEL(refine_rois, RefinePass);
/// Only where the network runs in halves.
DECLARE_KERNEL(refine_in_halves, RefinePass);

} // namespace wirespeed::gpu
