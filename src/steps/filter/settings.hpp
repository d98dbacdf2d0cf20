#pragma once

#include "core/units.hpp"
#include "io/settings.hpp"

#include <cmath>

namespace wirespeed {

/// gain * exp(-(f / low_pass)^power / 2) * (1 - exp(-(f / high_pass)^2)), with frequencies in cycles per ns.
struct TimeFilter {
    double low_pass = 0;
    double power = 2;
    double high_pass = 0;    ///< 0 for none
    bool keeps_mean = false; ///< or else it is zero at zero frequency
    double gain = 1;

    double operator()(double frequency) const
    {
        if (frequency == 0 && !keeps_mean) {
            return 0;
        }
        double const low = gain * std::exp(-0.5 * std::pow(frequency / low_pass, power));
        return high_pass > 0 ? low * -std::expm1(-square(frequency / high_pass)) : low;
    }
};

inline TimeFilter parse_filter(Setting const& filter)
{
    filter.allow({"low_pass_mhz", "power", "high_pass_mhz", "keeps_mean", "gain"});
    return {.low_pass = filter["low_pass_mhz"].positive() * units::megahertz,
            .power = filter["power"].positive(),
            .high_pass = filter.has("high_pass_mhz") ? filter["high_pass_mhz"].positive() * units::megahertz : 0,
            .keeps_mean = filter.has("keeps_mean") && filter["keeps_mean"].flag(),
            .gain = filter.has("gain") ? filter["gain"].positive() : 1};
}

} // namespace wirespeed
