#pragma once

#include "steps/filter/arguments.hpp"
#include "steps/rois/arguments.hpp"

namespace wirespeed::gpu {

struct ChargePass {
    FilteredSpectra spectra; ///< for `make_charge`
    Pitched waveforms;       ///< for `pack_charge`
    Pitched corrections;     ///< may have no rows
    Pitched baselines;       ///< [row][ROI]
    Pitched charge;          ///< each row's ROIs, one after another; it has a column for each tick of the frame
    RoiLists lists;
    RowMasks masks;
    int anchor_ticks;
    int clips_negative;
};

DECLARE_KERNEL(make_charge, ChargePass);
/// After a library's transform.
DECLARE_KERNEL(pack_charge, ChargePass);

} // namespace wirespeed::gpu
