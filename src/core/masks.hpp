#pragma once

#include "core/frame.hpp"

#include <span>
#include <string_view>

namespace wirespeed {

/// The mask of the samples that are not to be used. Any other only passes through the chain.
inline constexpr std::string_view bad_mask = "bad";

/// Empty if there is no such mask.
std::span<MaskedSpan const> spans_of(std::vector<ChannelMask> const& masks, std::string_view name);

/// Appends each span that the mask of its name does not have already.
void add_masks(std::vector<ChannelMask>& masks, std::vector<ChannelMask> const& more);

/// The part of each mask from tick `first` to `end`, moved by `shift` ticks.
std::vector<ChannelMask> moved_masks(std::vector<ChannelMask> masks, std::int64_t first, std::int64_t end,
                                     std::int64_t shift);

/// Sorts the spans, and joins those that meet.
void join_spans(std::vector<MaskedSpan>& spans);

} // namespace wirespeed
