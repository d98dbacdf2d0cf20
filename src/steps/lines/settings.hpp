#pragma once

#include "core/units.hpp"
#include "io/settings.hpp"

#include <vector>

namespace wirespeed {

/// A line is a frequency at which a row has far more power than at those round it.
struct LineRemoval {
    float search_above = 0;     ///< times that power
    std::vector<double> listed; ///< cycles per ns; within 1 kHz of these, less is enough
};

inline LineRemoval parse_line_removal(Setting const& given)
{
    given.allow({"search_above", "listed_khz"});
    LineRemoval parsed{static_cast<float>(given["search_above"].number(5, 1e9))};
    for (Setting const& frequency : given.items_of("listed_khz")) {
        parsed.listed.push_back(frequency.number(1, 1e4) * units::megahertz / 1000);
    }
    return parsed;
}

} // namespace wirespeed
