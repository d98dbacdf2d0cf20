#pragma once

#include "runtime/frame_job.hpp"
#include "runtime/gpu/kernels/arguments.hpp"

#include <cstddef>

/// How a FrameJob lies on the card. A step that reads either array names it among its own.
namespace wirespeed::gpu {

/// Bytes between two packets that are cheaper to send than to skip: the DAQ's header.
inline constexpr std::size_t most_packet_gap = 32;

/// The samples as they came from the host, without gaps. It is empty if they are on the card already.
Array<std::byte> sent_samples(FrameShape const& shape);

/// The FrameHeader, and the job's lists behind it.
Array<std::byte> sent_lists(FrameShape const& shape);

/// Where each is, if they start at `start`.
FrameLists place_lists(FrameShape const& shape, Offset start);

} // namespace wirespeed::gpu
