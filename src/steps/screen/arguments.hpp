#pragma once

#include "steps/baseline/arguments.hpp"

namespace wirespeed::gpu {

struct ScreeningPass {
    CentredRows plane;
    Offset quietest; ///< the roughness of each row in its quietest segment,
    Offset loudest;  ///< and in its loudest,
    Offset segments; ///< of so many
    float dead_below;
    float noisy_above;
};

DECLARE_KERNEL(measure_roughness, ScreeningPass);
DECLARE_KERNEL(screen_rows, ScreeningPass);
DECLARE_KERNEL(silence_rows, CentredRows);

} // namespace wirespeed::gpu
