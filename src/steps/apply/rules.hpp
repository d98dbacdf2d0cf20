#pragma once

#include "runtime/rules.hpp"

namespace wirespeed::rules {

// Both masks here have a bit for each slice of four ticks. `masked` may be null.

/// The samples that one end of a baseline rests on, as sums that threads can share.
struct Anchor {
    float samples;
    int offsets; ///< of their ticks from the ROI's first
    int count;
};

/// Whether a tick may be part of an anchor: it is in the frame, in no ROI, and not masked.
WIRESPEED_RULE bool can_anchor(WIRESPEED_GLOBAL unsigned const* rois, WIRESPEED_GLOBAL unsigned const* masked,
                               int ticks, int tick)
{
    return tick >= 0 && tick < ticks && !is_set(rois, tick / 4) && !is_set(masked, tick / 4);
}

WIRESPEED_RULE Anchor extended_anchor(Anchor anchor, float sample, int offset)
{
    Anchor const more = {anchor.samples + sample, anchor.offsets + offset, anchor.count + 1};
    return more;
}

/// The straight line under an ROI.
struct Baseline {
    float level; ///< at the ROI's first tick
    float slope;
};

/// Through the means of the two anchors; level if one of them is empty, as at the ends of a frame.
WIRESPEED_RULE Baseline baseline_through(Anchor before, Anchor after)
{
    Baseline line = {0.F, 0.F};
    if (before.count > 0 && after.count > 0) {
        float const level = before.samples / (float)before.count;
        float const offset = (float)before.offsets / (float)before.count;
        line.slope =
            (after.samples / (float)after.count - level) / ((float)after.offsets / (float)after.count - offset);
        line.level = level - line.slope * offset;
    } else if (before.count + after.count > 0) {
        line.level = (before.samples + after.samples) / (float)(before.count + after.count);
    }
    return line;
}

/// An ROI's ticks without any masked ones at either end. At least one is left.
WIRESPEED_RULE TickSpan unmasked_part(WIRESPEED_GLOBAL unsigned const* masked, int first, int end)
{
    TickSpan part = {first, end};
    while (part.first < part.end - 1 && is_set(masked, part.first / 4)) {
        ++part.first;
    }
    while (part.first < part.end - 1 && is_set(masked, (part.end - 1) / 4)) {
        --part.end;
    }
    return part;
}

/// Through the first and the last sample of that part. A single one is left as it is.
/// \param origin  the ROI's first tick
WIRESPEED_RULE Baseline baseline_within(TickSpan part, int origin, float first_sample, float last_sample)
{
    Anchor const before = {first_sample, part.first - origin, part.first < part.end - 1 ? 1 : 0};
    Anchor const after = {last_sample, part.end - 1 - origin, before.count};
    return baseline_through(before, after);
}

/// What is taken from a tick of the ROI from `first` to `end`. It runs straight from the middle of one slice to the
/// next. \param corrections  for each slice
WIRESPEED_RULE float correction_in(WIRESPEED_GLOBAL float const* corrections, int first, int end, int tick)
{
    int const after = (tick + 2) / 4;
    return blended(corrections[clamped(after - 1, first / 4, (end - 1) / 4)],
                   corrections[clamped(after, first / 4, (end - 1) / 4)], 0.25F * ((float)((tick + 2) % 4) + 0.5F));
}

/// \param offset  ticks from the ROI's first
WIRESPEED_RULE float rebaselined(float sample, int offset, Baseline line, bool clips_negative)
{
    float const charge = sample - (line.level + line.slope * (float)offset);
    return clips_negative && charge < 0.F ? 0.F : charge;
}

} // namespace wirespeed::rules
