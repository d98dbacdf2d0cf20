#pragma once

#include "steps/shield/rules.hpp"
#include "steps/survey/arguments.hpp"

namespace wirespeed::gpu {

struct ShieldPass {
    SurveyedRows rows;
    Offset shares;   ///< for each row of the plane, in the other buffer
    Pitched heights; ///< one row, of ticks
    int plane_rows;  ///< they are the anode's first
};

DECLARE_KERNEL(measure_shield_pulses, ShieldPass);
DECLARE_KERNEL(subtract_shield_pulses, ShieldPass);

} // namespace wirespeed::gpu
