#pragma once

#include "runtime/rules.hpp"

namespace wirespeed::rules {

/// The mean of floats' bits is nearly that of their logarithms, which a few large values hardly move. Shifted by this,
/// the bits can be summed.
enum { gauge_shift = 14 };

/// A word of the slices that say nothing of a row's noise: those in `unquiet`, and in or beside a first ROI.
WIRESPEED_RULE unsigned skipped_slices(WIRESPEED_GLOBAL unsigned const* tight, WIRESPEED_GLOBAL unsigned const* unquiet,
                                       int word)
{
    unsigned const own = tight[word];
    return own | own << 1 | own << 2 | own >> 1 | own >> 2 |
           (unquiet ? unquiet[word] : 0U); // NOLINT(readability-implicit-bool-conversion)
}

/// The standard deviation of a Gaussian, from the geometric mean of its sizes.
WIRESPEED_RULE float sigma_from_sizes(float geometric_mean)
{
    return geometric_mean / 0.53F;
}

} // namespace wirespeed::rules
