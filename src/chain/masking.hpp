#pragma once

#include "chain/routing.hpp"
#include "io/dense_frame.hpp"

namespace wirespeed {

/// Keeps the samples under `bad` out of the chain. A channel that is masked throughout becomes a missing one. If one
/// is masked in part, the share comes to view the result, a copy that has the channel's median there.
/// \param bad  in the share's columns, sorted and joined
/// \param channels  of the anode's rows
std::optional<DenseFrame> silence(AnodeShare& share, std::vector<std::int32_t> const& channels,
                                  std::span<MaskedSpan const> bad, std::pmr::memory_resource* memory);

/// Samples on a card that must be patched or refused are dealt with on the host, like any others: the share then comes
/// to view the result. The samples must be ready.
std::optional<DenseFrame> fetch_if_faulty(AnodeShare& share, std::span<MaskedSpan const> bad, CardArrays& arrays,
                                          std::pmr::memory_resource* memory);

/// Takes away the charge under the frame's own mask "bad", and the threshold of a channel that is masked throughout.
void clear_masked(ChargeFrame& frame);

/// The spans of the mask "bad" within a frame of `ticks`: in its columns, sorted and joined.
std::vector<MaskedSpan> bad_columns(FrameInfo const& info, int ticks);

/// What describes a frame of `ticks` once it has been resampled. Masks grow rather than shrink.
FrameInfo resampled(FrameInfo info, int ticks, TickRatio ratio);

} // namespace wirespeed
