#pragma once

#include "runtime/rules.hpp"

namespace wirespeed::rules {

/// As a row's own unmasked slices give them, in electrons per tick.
struct RowNoise {
    float origin; ///< from which the threshold counts
    float sigma;
};

WIRESPEED_RULE float threshold_level(RowNoise noise, float factor, float offset)
{
    return noise.origin + factor * noise.sigma + offset;
}

/// The rows on either side of a masked one whose noise is pooled with its own.
enum { pooling_reach = 16 };

/// The sigma of `candidate` if it is live, and half of the live rows near `row` do not exceed it; or else `unknown()`.
/// The least of these is their median.
WIRESPEED_RULE float median_candidate(WIRESPEED_GLOBAL RowNoise const* noises,
                                      WIRESPEED_GLOBAL RowReport const* reports, int rows, int row, int candidate)
{
    if (candidate < 0 || candidate >= rows || reports[candidate].status != row_live) {
        return unknown();
    }
    int balance = 0;
    for (int near = clamped(row - pooling_reach, 0, rows); near < clamped(row + pooling_reach + 1, 0, rows); ++near) {
        int const side = noises[near].sigma <= noises[candidate].sigma ? 1 : -1;
        balance += reports[near].status == row_live ? side : 0;
    }
    return balance >= 0 ? noises[candidate].sigma : unknown();
}

/// The noise of a live row that is masked in part. From a fifth of a frame, its own estimate is good to only 10 %, so
/// its neighbours stand in for the slices that it lacks. They do not if it differs from them by more than chance
/// allows.
/// \param typical  the median sigma of the rows near it
WIRESPEED_RULE RowNoise pooled_noise(RowNoise noise, float typical, int masked_slices, int slices)
{
    if (typical > 0.F) {
        // n slices, of which about every second is independent, give sigma with a relative variance of 3 / n.
        int const kept = slices - masked_slices;
        float const excess = noise.sigma / typical - 1.F;
        float const distinct = (excess * excess * (float)kept / 3.F - 9.F) / 7.F; // from 3 to 4 standard errors
        float const share = (float)kept / (float)slices;
        noise.sigma = blended(typical, noise.sigma, distinct > 1.F ? 1.F : (distinct > share ? distinct : share));
    }
    return noise;
}

} // namespace wirespeed::rules
