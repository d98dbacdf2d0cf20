#pragma once

#include "core/buffer.hpp"
#include "io/raw/channel_map.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string_view>
#include <vector>

/// The headers of one fragment: its own, and those of its frames. Times count steps of the 62.5 MHz clock.
namespace wirespeed::raw {

inline constexpr std::int64_t ns_per_step = 16;

/// Both formats pack their samples alike. They differ in these, and in their frames' headers.
struct FormatFacts {
    Format format;
    std::string_view name; ///< with which a dataset's ends
    std::uint32_t type;    ///< in a fragment's header
    std::int64_t tick_ns;
};

/// The longest tick comes first.
inline constexpr std::array<FormatFacts, 2> formats = {
    {{Format::wib_eth, "WIBEth", 12, 512}, {Format::tde_eth, "TDEEth", 15, 500}}};

constexpr FormatFacts const& facts_of(Format format)
{
    return formats[static_cast<std::size_t>(format)];
}

/// From one time to another, which may be earlier. Times years apart count as merely days apart, so that sums fit.
constexpr std::int64_t ns_between(std::uint64_t from, std::uint64_t to)
{
    constexpr std::int64_t most = std::int64_t{1} << 44U;
    return ns_per_step * std::clamp(static_cast<std::int64_t>(to - from), -most, most);
}

/// From 0 up to `period`, also for a negative time.
constexpr std::int64_t phase_of(std::int64_t time, std::int64_t period)
{
    return (time % period + period) % period;
}

/// What a fragment says of itself.
struct FragmentHead {
    StreamId stream;
    int sequence; ///< the DAQ cuts a long window into several, and numbers them
    std::uint64_t trigger_time;
    std::uint64_t window_begin;
    std::uint64_t window_end;
    std::int64_t phase_ns; ///< from the window's begin to its first sample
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
