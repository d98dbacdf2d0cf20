#pragma once

#include "runtime/rules.hpp"

namespace wirespeed::rules {

/// What the steps that condition a whole anode know of one row.
struct RowFacts {
    int padded_row; ///< in `centred`
    int plane;
    int collects; ///< whether its pulses are one-sided
    float noise;  ///< the RMS that it should have, in ADC counts; 1 if that is not known
    /// Its amplifier smooths every pulse. Roughness beyond this share of the steepest rise has not come through it.
    float sharpness;
};

/// What a smooth curve through the four neighbours of `x[0]` leaves of it.
WIRESPEED_RULE float roughness_of(float before2, float before, float own, float after, float after2)
{
    return own - (4.F * (before + after) - (before2 + after2)) * (1.F / 6.F);
}

} // namespace wirespeed::rules
