#pragma once

#include "io/settings.hpp"

namespace wirespeed {

/// How an ROI's samples become charge: a straight baseline is drawn between two anchors, and subtracted.
struct Rebaselining {
    /// An anchor is the mean of the samples that lie within this many slices of one end, and in no ROI.
    /// With 0, the anchors are the ROI's own first and last samples. Masked slices never count.
    int anchor_slices = 0;
    bool clips_negative = false;
};

inline Rebaselining parse_rebaselining(Setting const& rule)
{
    rule.allow({"anchor_slices", "clips_negative"});
    return {.anchor_slices = rule["anchor_slices"].integer(0, 1000), .clips_negative = rule["clips_negative"].flag()};
}

} // namespace wirespeed
