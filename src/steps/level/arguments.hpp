#pragma once

#include "steps/level/rules.hpp"
#include "steps/survey/arguments.hpp"

namespace wirespeed::gpu {

struct LevelPass {
    SurveyedRows rows;
    Pitched baselines;
    Pitched unquiet;
    Offset decays; ///< [plane][most_capacitors], in the other buffer
    int finds_dips;
    int slices;
    int slices_per_period; ///< as `span_bits` takes these two
    int ticks_per_period;
};

DECLARE_KERNEL(track_baselines, LevelPass);
DECLARE_KERNEL(subtract_baselines, LevelPass);

} // namespace wirespeed::gpu
