#pragma once

#include "steps/gauge/rules.hpp"
#include "steps/threshold/arguments.hpp"

namespace wirespeed::gpu {

struct GaugePass {
    Pitched slices;
    Pitched tight;
    RowMasks masks;
    Pitched unquiet; ///< may have no rows
    Offset noises;   ///< for each row
    Offset unit;
    Offset candidates; ///< for each row
    float least_unit;
};

DECLARE_KERNEL(gauge_rows, GaugePass);
DECLARE_KERNEL(gauge_plane, GaugePass);

} // namespace wirespeed::gpu
