#pragma once

#include "steps/mask/arguments.hpp"

namespace wirespeed::gpu {

struct ChargePass {
    Offset header;
    Pitched waveforms;   ///< the plane's rows, with a column for each tick of the frame
    Pitched corrections; ///< may have no rows
    Pitched rois;        ///< of the whole anode
    RowMasks masks;      ///< of the plane
    Offset row_ticks;    ///< for each row of the anode; the planes before this one have filled theirs
    int first_row;
    int slices;
    int anchor_ticks;
    int clips_negative;
    int clears_silent_rows;
    int outputs; ///< as PackedCharge has it
    int output;  ///< the one that these waveforms give
};

DECLARE_KERNEL(count_ticks, ChargePass);
/// Its other buffer is the one for the charge.
DECLARE_KERNEL(pack_charge, ChargePass);

} // namespace wirespeed::gpu
