#pragma once

#include "steps/mask/arguments.hpp"

namespace wirespeed::gpu {

/// What a row's ROIs amount to.
struct RoiCounts {
    int rois;
    int slices;
    int ticks; ///< within the frame
};

/// In slices.
struct ListedRoi {
    int first;
    int end;
    int earlier; ///< in the row's ROIs before it
};

/// A plane's ROIs, so that a kernel can give a thread to each of them or of their slices.
struct RoiLists {
    Pitched mask;
    Offset counts;  ///< for each row
    Pitched rois;   ///< [row][ROI]
    Pitched owners; ///< [row][slice in an ROI]: the position of that among the row's
};

struct ListingPass {
    RoiLists lists;
    RowMasks masks;
    int slices;
    int ticks;
    int clears_silent_rows;
};

DECLARE_KERNEL(list_rois, ListingPass);

} // namespace wirespeed::gpu
