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
    Offset fragments; ///< the weights, for tensor cores
    Offset unit;
    Offset weights; ///< in the other buffer
    int anchor_slices;
    float most_correction;
};

/// What a block of slices tells of the level of its row.
struct BlockLevel {
    float samples; ///< these two are of those that can anchor
    float count;
    float level; ///< of the pixels outside ROIs, from this block and its neighbours; `unknown()` if none is needed
};

/// The blocks that share a row's pixels, in halves.
enum { refining_blocks = 2 };

DECLARE_KERNEL(prepare_patches, RefinePass);
DECLARE_KERNEL(refine_rois, RefinePass);
/// Only where the network runs in halves.
DECLARE_KERNEL(refine_in_halves, RefinePass);

} // namespace wirespeed::gpu
