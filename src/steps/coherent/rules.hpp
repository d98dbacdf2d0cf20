#pragma once

#include "runtime/rules.hpp"

namespace wirespeed::rules {

/// At a tick at which fewer of a board's rows are live and unmasked, its noise is unknown, and nothing is removed.
enum { least_rows_on_board = 8 };

WIRESPEED_RULE float protection_level(float median_size, float sigmas, float least, float most)
{
    float const level = sigmas * gaussian_sigma(median_size);
    return level < least ? least : (level > most ? most : level);
}

struct Stretch {
    int first;
    int end;
};

/// The next ticks to bridge, from `tick` onwards: those whose bit is set, with `reach` on either side. It starts at
/// `ticks` if there are none. Two stretches never touch.
WIRESPEED_RULE Stretch next_bridge(WIRESPEED_GLOBAL unsigned const* words, int ticks, int tick, int reach)
{
    int const first = next_bit(words, ticks, tick, true);
    int end = first;
    for (int next = first; next < ticks && next - end <= 2 * reach; next = next_bit(words, ticks, end, true)) {
        end = next_bit(words, ticks, next, false);
    }
    Stretch const bridge = {first < ticks ? clamped(first - reach, 0, ticks) : ticks, clamped(end + reach, 0, ticks)};
    return bridge;
}

/// On the line between the samples on either side of `bridge`. Beyond the frame they count as zero.
WIRESPEED_RULE float bridged(WIRESPEED_GLOBAL float const* common, int ticks, Stretch bridge, int tick)
{
    return blended(bridge.first > 0 ? common[bridge.first - 1] : 0.F, bridge.end < ticks ? common[bridge.end] : 0.F,
                   (float)(tick - bridge.first + 1) / (float)(bridge.end - bridge.first + 1));
}

/// Whether a sample is within about four standard deviations of its board's, and so may count towards the row's slope.
WIRESPEED_RULE bool is_noise(float sample, float common, float quietest)
{
    return sample - common <= 7.F * quietest && common - sample <= 7.F * quietest;
}

/// How much of the board's median a row has.
WIRESPEED_RULE float coupling(float slope, float mean_slope)
{
    float const ratio = mean_slope > 0.F ? slope / mean_slope : 0.F;
    return ratio < 0.F ? 0.F : (ratio > 1.5F ? 1.5F : ratio);
}

} // namespace wirespeed::rules
