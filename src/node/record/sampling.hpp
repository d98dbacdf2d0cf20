#pragma once

#include <algorithm>
#include <vector>

namespace wirespeed::node {

/// How often a series was sampled.
struct Sampling {
    double usual_step_s = 1;

    /// From the times between neighbouring samples.
    static Sampling of(std::vector<double> steps_s)
    {
        std::erase_if(steps_s, [](double step_s) { return step_s <= 0; });
        std::ranges::sort(steps_s);
        return steps_s.empty() ? Sampling() : Sampling{steps_s[(steps_s.size() - 1) / 2]};
    }

    /// Whether nothing is known of so long a step: the sampler was stopped, or its clock has leapt.
    bool is_gap(double step_s) const { return step_s > std::max(10 * usual_step_s, 5.0); }
};

} // namespace wirespeed::node
