#pragma once

#include "steps/rois/arguments.hpp"

namespace wirespeed::gpu {

struct ChargePass {
    Offset header;
    Pitched waveforms;   ///< the plane's rows, with a column for each tick of the frame
    Pitched corrections; ///< may have no rows
    Pitched baselines;   ///< [row][ROI]
    RoiLists lists;
    RowMasks masks;
    int first_row;
    int anchor_ticks;
    int clips_negative;
    int outputs; ///< as PackedCharge has it
    int output;  ///< the one that these waveforms give
};

/// Its other buffer is the one for the charge.
DECLARE_KERNEL(pack_charge, ChargePass);

} // namespace wirespeed::gpu
