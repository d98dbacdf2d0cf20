#pragma once

#include "core/frame.hpp"
#include "core/grid.hpp"

#include <algorithm>
#include <span>

namespace wirespeed {

std::span<MaskedSpan const> of_channel(std::span<MaskedSpan const> sorted, std::int32_t channel);

/// Calls `use(first, end)` for each part of a range of ticks that none of one channel's `spans` covers.
template <class Use>
void for_unmasked(std::span<MaskedSpan const> spans, int first, int end, Use const& use)
{
    for (MaskedSpan const& span : spans) {
        if (first < std::min(span.first_tick, end)) {
            use(first, std::min(span.first_tick, end));
        }
        first = std::max(first, span.end_tick);
    }
    if (first < end) {
        use(first, end);
    }
}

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
