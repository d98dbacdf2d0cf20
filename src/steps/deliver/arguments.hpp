#pragma once

#include "steps/rois/arguments.hpp"

namespace wirespeed::gpu {

struct DeliveryPass {
    FrameLists frame;
    Pitched charge;
    RoiLists lists;
    RowMasks masks;
    Offset reports_place; ///< these four are as ResultLayout has them
    Offset findings_place;
    Offset charge_place;
    int outputs;
    int output;
    int first_row; ///< of the plane
    int anode_rows;
};

/// Its other buffer is the one for the result.
DECLARE_KERNEL(deliver_rows, DeliveryPass);

/// For each block. There are few blocks, since they only wait for the bus.
enum { delivered_rows = 8 };

} // namespace wirespeed::gpu
