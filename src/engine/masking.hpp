#pragma once

#include "core/frame.hpp"
#include "core/grid.hpp"

#include <span>

namespace wirespeed {

std::span<MaskedSpan const> of_channel(std::span<MaskedSpan const> sorted, std::int32_t channel);

/// Borrows the members of a ChargeFrame that have these names.
struct RoiSamples {
    std::span<Roi const> rois;
    std::span<float const> charge;
    std::span<float const> wiener;
};

/// Gives a frame that has its channels, but no ROIs yet, all of `source` that lies outside the sorted spans `bad`.
void take_unmasked(RoiSamples const& source, std::span<MaskedSpan const> bad, ChargeFrame& frame);

/// Takes away the charge under the frame's own mask "bad", and the threshold of a channel that is masked throughout.
void clear_masked(ChargeFrame& frame);

/// The spans of the mask "bad" within a frame of `ticks`: in its columns, sorted and joined.
std::vector<MaskedSpan> bad_columns(FrameInfo const& info, int ticks);

/// What describes a frame once it has been resampled, but for its masks.
FrameInfo resampled(FrameInfo info, TickRatio ratio);

/// Moves a span from recorded ticks to processed ones. It grows rather than shrinks.
/// \param from, to the first tick of the frame, before and after; ticks how many its channel has recorded
MaskedSpan resampled(MaskedSpan span, int from, int to, int ticks, TickRatio ratio);

} // namespace wirespeed
