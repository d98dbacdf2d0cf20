#pragma once

#include <limits>

namespace wirespeed {

/// A clamped straight line, which may gate its argument. That covers ReLU, ReLU6, HardSigmoid and HardSwish.
struct Activation {
    static constexpr float endless = std::numeric_limits<float>::infinity();

    float low = -endless;
    float high = endless;
    float slope = 1;
    float offset = 0;
    bool gates = false; ///< the result is the argument times the clamped line

    static constexpr Activation relu() { return {.low = 0}; }
    static constexpr Activation hard_swish() { return {0, 1, 1.F / 6, 0.5F, true}; }

    bool operator==(Activation const&) const = default;
};

} // namespace wirespeed
