#pragma once

#include "steps/survey/arguments.hpp"

namespace wirespeed::gpu {

struct ScreeningPass {
    SurveyedRows rows;
    float full_scale; ///< the ADC's highest count
    float dead_below;
    float noisy_above;
    int knows_noise;
    int slices;
    int slices_per_period; ///< as `span_bits` takes these two
    int ticks_per_period;
};

DECLARE_KERNEL(screen_segments, ScreeningPass);
DECLARE_KERNEL(mask_faults, ScreeningPass);
DECLARE_KERNEL(screen_rows, ScreeningPass);

} // namespace wirespeed::gpu
