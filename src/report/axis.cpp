#include "report/axis.hpp"

#include <fmt/format.h>

#include <cmath>

namespace wirespeed::report {

double round_number(double value)
{
    double const power = std::pow(10, std::floor(std::log10(value)));
    for (int const factor : {1, 2, 5}) {
        if (factor * power >= value * (1 - 1e-9)) {
            return factor * power;
        }
    }
    return 10 * power;
}

std::vector<Axis::Mark> Axis::marks(int count, double finest) const
{
    double const step = round_number(std::max((most - least) / count, finest));
    std::vector<Mark> found;
    for (auto index = std::llround(std::ceil(least / step - 1e-9)); static_cast<double>(index) <= most / step + 1e-9;
         ++index) {
        double const value = static_cast<double>(index) * step;
        found.push_back({value, fmt::format("{:.9g}", value)});
    }
    return found;
}

} // namespace wirespeed::report
