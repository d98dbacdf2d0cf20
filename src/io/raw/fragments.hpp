#pragma once

#include "core/packed.hpp"
#include "io/raw/channel_map.hpp"

#include <span>

namespace wirespeed::raw {

/// A frame whose samples still lie in the DAQ's fragments.
struct PackedFrame {
    FrameInfo info; ///< its time counts from the trigger
    PackedSamples samples;
};

/// Finds the samples in the WIBEth and TDEEth fragments of one trigger, by their headers alone. The frame borrows them,
/// and has every channel of each crate that is among them. What is damaged is left out, with a warning, and so counts
/// as masked. With both formats it states the longer tick, and each row keeps its own. Refuses fragments that have no
/// samples to be trusted.
PackedFrame index_fragments(std::span<Bytes const> fragments, ChannelMap const& map);

} // namespace wirespeed::raw
