#pragma once

#include "backend/rules.hpp"

namespace wirespeed::rules {

/// The rules that every back end shares for finding bad rows and removing coherent noise.

enum RowStatus { row_live, row_absent, row_dead, row_noisy };

/// A row's roughness is the mean change over two ticks, which noise raises much more than a broad pulse does. It is
/// taken in segments, since signal seldom fills them all, whereas a fault does.
enum { roughness_lag = 2, segment_ticks = 256, least_segments_for_noisy = 4, least_rows_on_board = 8 };

WIRESPEED_RULE int segment_count(int ticks)
{
    return ticks > segment_ticks ? ticks / segment_ticks : 1;
}

/// \param typical  the median of `quietest` over the plane; a frame that has no noise gives nothing to go by
WIRESPEED_RULE int screened(float quietest, float loudest, float typical, int ticks, float dead_below,
                            float noisy_above)
{
    if (typical < 0.5F || ticks < segment_ticks) {
        return row_live;
    }
    if (loudest < dead_below * typical) {
        return row_dead;
    }
    return segment_count(ticks) >= least_segments_for_noisy && quietest > noisy_above * typical ? row_noisy : row_live;
}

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
    int const first = next_slice(words, ticks, tick, true);
    int end = first;
    for (int next = first; next < ticks && next - end <= 2 * reach; next = next_slice(words, ticks, end, true)) {
        end = next_slice(words, ticks, next, false);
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
