#pragma once

#include "io/settings.hpp"

namespace wirespeed {

/// Where a group's median strays from zero, a track is likely to be in it, and the noise there counts as unknown.
struct CoherentRemoval {
    float protection_sigmas = 0; ///< how far the median must stray,
    float least_protection = 0;  ///< but within these ADC counts
    float most_protection = 0;
    int protection_ticks = 0; ///< on either side of it
    bool removes_shield_pulses = false;
};

/// \param counts_per_electron  the height of a collected electron's pulse
inline CoherentRemoval parse_removal(Setting const& given, double counts_per_electron)
{
    given.allow({"protection_sigmas", "least_protection_electrons", "most_protection_electrons", "protection_ticks",
                 "shield_pulses"});
    double const least =
        given.has("least_protection_electrons") ? given["least_protection_electrons"].number(0, 1e9) : 0;
    double const most =
        given.has("most_protection_electrons") ? given["most_protection_electrons"].number(least, 1e9) : 1e9;
    return {.protection_sigmas = static_cast<float>(given["protection_sigmas"].positive()),
            .least_protection = static_cast<float>(least * counts_per_electron),
            .most_protection = static_cast<float>(most * counts_per_electron),
            .protection_ticks = given["protection_ticks"].integer(0, 1000),
            .removes_shield_pulses = given.has("shield_pulses") && given["shield_pulses"].flag()};
}

} // namespace wirespeed
