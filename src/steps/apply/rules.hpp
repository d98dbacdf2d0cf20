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

/// Sums those of the ticks `first`, `first + step` ... before `end` that are in the frame, in no ROI, and not masked.
WIRESPEED_RULE Anchor anchor_over(WIRESPEED_GLOBAL float const* row, WIRESPEED_GLOBAL unsigned const* rois,
                                  WIRESPEED_GLOBAL unsigned const* masked, int ticks, int origin, int first, int end,
                                  int step)
{
    Anchor anchor = {0.F, 0, 0};
    for (int tick = first; tick < end && tick < ticks; tick += step) {
        if (tick >= 0 && !is_set(rois, tick / 4) && !is_set(masked, tick / 4)) {
            anchor.samples += row[tick];
            anchor.offsets += tick - origin;
            anchor.count += 1;
        }
    }
    return anchor;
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

/// Through the first and the last unmasked sample of the ROI from tick `first` to `end`. A single one is left as it is.
WIRESPEED_RULE Baseline baseline_within(WIRESPEED_GLOBAL float const* row, WIRESPEED_GLOBAL unsigned const* masked,
                                        int first, int end)
{
    int low = first;
    int high = end - 1;
    while (low < high && is_set(masked, low / 4)) {
        ++low;
    }
    while (low < high && is_set(masked, high / 4)) {
        --high;
    }
    Anchor const before = {row[low], low - first, low < high ? 1 : 0};
    Anchor const after = {row[high], high - first, before.count};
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
