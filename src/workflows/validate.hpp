#pragma once

#include "workflows/validation/figures.hpp"

namespace wirespeed {

/// Measures the chain's physics on simulated events.
struct ValidationJob {
    Options options;
    std::filesystem::path output; ///< one HTML page
    std::filesystem::path plot;   ///< if given, the angle plots once more, as SVG
    int trials = 3;               ///< tracks at each angle; the other studies grow with it
    std::uint64_t seed = 1;
    std::function<void(int studies, int total)> on_progress;
};

validation::Figures validate(ValidationJob const& job);

} // namespace wirespeed
