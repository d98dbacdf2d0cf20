#pragma once

#include "io/settings.hpp"

namespace wirespeed {

/// How a row's noise is judged from its slices.
enum class NoiseEstimator {
    deviation, ///< the standard deviation, signal included; the threshold counts from zero
    median,    ///< 1.4826 median absolute deviations; the threshold counts from the median
};

/// A slice is in the tight mask if it exceeds `factor` * noise + `offset`.
struct ThresholdRule {
    NoiseEstimator estimator = NoiseEstimator::deviation;
    float factor = 0;
    float offset = 0; ///< electrons per tick
};

inline ThresholdRule parse_threshold(Setting const& threshold)
{
    threshold.allow({"noise", "factor", "offset_electrons"});
    return {.estimator = threshold["noise"].choice<NoiseEstimator>(
                {{"deviation", NoiseEstimator::deviation}, {"median", NoiseEstimator::median}}),
            .factor = static_cast<float>(threshold["factor"].positive()),
            .offset = static_cast<float>(threshold["offset_electrons"].number(0, 1e9))};
}

} // namespace wirespeed
