#include "workflows/validation/figures.hpp"

#include <algorithm>

namespace wirespeed::validation {

std::vector<Check> Figures::checks() const
{
    auto const check = [&](std::string name, double least, double most, auto const& fraction) {
        Check made{std::move(name), {}, least, most};
        std::ranges::transform(planes, made.percent.begin(),
                               [&](PlaneFigures const& plane) { return 100 * fraction(plane); });
        return made;
    };
    auto const blur = [&](std::string const& name, auto const& pair_of) {
        return check(name + ", above the truth's", -100, 10,
                     [&](PlaneFigures const& plane) { return pair_of(plane).found / pair_of(plane).truth - 1; });
    };
    return {
        check("Pixels lit by noise alone", 0, 0.01,
              [](PlaneFigures const& plane) { return plane.noise.lit_fraction(); }),
        check("Bias of a point charge of 10,000 electrons", -5, 5,
              [](PlaneFigures const& plane) { return plane.faint.bias; }),
        blur("Width of a point charge in time", [](PlaneFigures const& plane) { return plane.bright.width_ticks; }),
        blur("Width of a point charge across wires",
             [](PlaneFigures const& plane) { return plane.bright.width_pitches; }),
        blur("Two-track separation in time", [](PlaneFigures const& plane) { return plane.separation_in_time; }),
        blur("Two-track separation across wires",
             [](PlaneFigures const& plane) { return plane.separation_across_wires; }),
    };
}

} // namespace wirespeed::validation
