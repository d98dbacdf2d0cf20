#pragma once

#include "io/settings.hpp"

namespace wirespeed {

/// A row is dead or noisy by its noise, as a multiple of what is typical of its plane in the frame.
struct Screening {
    float dead_below = 0;
    float noisy_above = 0;
};

inline Screening parse_screening(Setting const& given)
{
    given.allow({"dead_below", "noisy_above"});
    return {static_cast<float>(given["dead_below"].number(0, 1)),
            static_cast<float>(given["noisy_above"].number(1, 1e9))};
}

} // namespace wirespeed
