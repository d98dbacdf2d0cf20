#pragma once

#include "core/frame.hpp"
#include "core/grid.hpp"

#include <span>

namespace wirespeed {

std::span<MaskedSpan const> of_channel(std::span<MaskedSpan const> sorted, std::int32_t channel);

/// Takes away the charge under the frame's own mask "bad", and the threshold of a channel that is masked throughout.
void clear_masked(ChargeFrame& frame);

/// The spans of the mask "bad" within a frame of `ticks`: in its columns, sorted and joined.
std::vector<MaskedSpan> bad_columns(FrameInfo const& info, int ticks);

/// What describes a frame of `ticks` once it has been resampled. Masks grow rather than shrink.
FrameInfo resampled(FrameInfo info, int ticks, TickRatio ratio);

} // namespace wirespeed
