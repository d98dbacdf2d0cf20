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

/// The median sigma of the live rows within 16 of `row`, which is among them.
WIRESPEED_RULE float typical_sigma(WIRESPEED_GLOBAL RowNoise const* noises, WIRESPEED_GLOBAL RowReport const* reports,
                                   int rows, int row)
{
    int const first = clamped(row - 16, 0, rows);
    int const end = clamped(row + 17, 0, rows);
    float median = unknown(); // the least that half of them do not exceed
    for (int candidate = first; candidate < end; ++candidate) {
        float const sigma = noises[candidate].sigma;
        int balance = 0;
        for (int near = first; near < end; ++near) {
            if (reports[near].status == row_live) {
                balance += noises[near].sigma <= sigma ? 1 : -1;
            }
        }
        median = reports[candidate].status == row_live && balance >= 0 && sigma < median ? sigma : median;
    }
    return median;
}

/// The noise of a live row that is masked in part. From a fifth of a frame, its own estimate is good to only 10 %, so
/// its neighbours stand in for the slices that it lacks. They do not if it differs from them by more than chance
/// allows.
WIRESPEED_RULE RowNoise pooled_noise(WIRESPEED_GLOBAL RowNoise const* noises, WIRESPEED_GLOBAL RowReport const* reports,
                                     int rows, int row, int slices)
{
    RowNoise noise = noises[row];
    float const typical = typical_sigma(noises, reports, rows, row);
    if (typical > 0.F) {
        // n slices, of which about every second is independent, give sigma with a relative variance of 3 / n.
        int const kept = slices - reports[row].masked_slices;
        float const excess = noise.sigma / typical - 1.F;
        float const distinct = (excess * excess * (float)kept / 3.F - 9.F) / 7.F; // from 3 to 4 standard errors
        float const share = (float)kept / (float)slices;
        noise.sigma = blended(typical, noise.sigma, distinct > 1.F ? 1.F : (distinct > share ? distinct : share));
    }
    return noise;
}

} // namespace wirespeed::rules
