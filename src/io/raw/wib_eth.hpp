#pragma once

#include "core/buffer.hpp"
#include "io/raw/channel_map.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <vector>

/// The headers of one WIBEth fragment: its own, and those of its frames. Times count steps of the 62.5 MHz clock.
namespace wirespeed::raw {

inline constexpr double ns_per_step = 16;
inline constexpr std::int64_t steps_per_tick = 32;

/// What a fragment says of itself.
struct FragmentHead {
    StreamId stream;
    int sequence; ///< the DAQ cuts a long window into several, and numbers them
    std::uint64_t trigger_time;
    std::uint64_t window_begin;
    std::uint64_t window_end;
    std::uint64_t phase; ///< steps from the window's begin to its first sample
};

/// Gives so many of a fragment's first bytes, or all if it has fewer. They last until it is called again.
using ReadStart = std::function<Bytes(std::size_t count)>;

/// It reads no further than the third frame, unless those three disagree. Refuses a fragment that cannot be used.
FragmentHead read_head(ReadStart const& read);

/// The frames of a fragment that are to be trusted, as they are stored.
struct FrameList {
    struct Frame {
        std::uint64_t time;  ///< of its first tick
        std::size_t samples; ///< bytes from the start of the fragment
    };

    std::vector<Frame> frames;
    std::size_t dropped = 0;
    bool has_stray_clock = false; ///< a front end gives times, but mostly not those of its frames
};

FrameList list_frames(Bytes fragment, StreamId stream);

/// A fragment as the DAQ would write it, with the first sample at the window's begin.
/// \param rows  the samples of each of the stream's places, as long as the window; empty for a place that is not used
std::vector<std::byte> make_fragment(FragmentHead const& head, int record,
                                     std::span<std::span<std::int16_t const> const, StreamId::channels> rows);

/// The value of `key` that most of the items have. There must be one.
template <class Items, class Key>
auto commonest(Items const& items, Key const& key)
{
    std::map<decltype(key(items.front())), int> counts;
    for (auto const& item : items) {
        ++counts[key(item)];
    }
    return std::ranges::max_element(counts, {}, [](auto const& count) { return count.second; })->first;
}

} // namespace wirespeed::raw
