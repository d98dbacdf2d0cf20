#pragma once

#include "runtime/rules.hpp"

namespace wirespeed::rules {

/// A row's roughness is the mean change over two ticks, which noise raises much more than a broad pulse does. It is
/// taken in segments, since signal seldom fills them all, whereas a fault does.
enum { roughness_lag = 2, segment_ticks = 256, least_segments_for_noisy = 4 };

WIRESPEED_RULE int segment_count(int ticks)
{
    return ticks > segment_ticks ? ticks / segment_ticks : 1;
}

/// Whether the change from `tick` onwards counts.
WIRESPEED_RULE bool is_unmasked_change(WIRESPEED_GLOBAL unsigned const* masked, int tick)
{
    return !is_set(masked, tick) && !is_set(masked, tick + roughness_lag);
}

/// Whether enough of a segment's changes count.
WIRESPEED_RULE bool can_judge_segment(int counted, int changes)
{
    return 8 * counted >= changes;
}

/// \param segments  that could be judged
/// \param typical   the median of `quietest` over the plane; a frame that has no noise gives nothing to go by
WIRESPEED_RULE int screened(float quietest, float loudest, int segments, float typical, int ticks, float dead_below,
                            float noisy_above)
{
    if (typical < 0.5F || ticks < segment_ticks || segments == 0) {
        return row_live;
    }
    if (loudest < dead_below * typical) {
        return row_dead;
    }
    return segments >= least_segments_for_noisy && quietest > noisy_above * typical ? row_noisy : row_live;
}

} // namespace wirespeed::rules
