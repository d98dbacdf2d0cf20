#include "io/raw/wib_eth.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"
#include "core/masks.hpp"
#include "io/byte_reader.hpp"

#include <algorithm>
#include <cstring>
#include <set>

namespace wirespeed::raw {
namespace {

// Times count steps of the 62.5 MHz clock.
constexpr double ns_per_step = 16;
constexpr std::int64_t steps_per_tick = 32;
constexpr int ticks_per_packet = 64;
constexpr std::size_t bytes_per_tick = 112; // 64 channels of 14 bits

struct FragmentHeader {
    std::uint32_t marker;
    std::uint32_t version;
    std::uint64_t size; ///< with this header
    std::uint64_t trigger_number;
    std::uint64_t trigger_time;
    std::uint64_t window_begin;
    std::uint64_t window_end;
    std::uint32_t run;
    std::uint32_t errors; ///< no data, incomplete, bad window
    std::uint32_t type;
    std::array<std::uint32_t, 3> origin;
};
static_assert(sizeof(FragmentHeader) == 72);

/// What the DAQ calls a WIBEth frame.
struct Packet {
    static constexpr std::size_t header_bytes = 32;
    static constexpr std::size_t bytes = header_bytes + ticks_per_packet * bytes_per_tick;

    explicit Packet(Bytes whole) : samples(whole.subspan(header_bytes))
    {
        auto const [source, first_time, status] =
            ByteReader(whole, "a WIBEth frame").read<std::array<std::uint64_t, 3>>();
        auto const bits = [](std::uint64_t word, unsigned first, unsigned count) {
            return static_cast<int>(word >> first & ((1U << count) - 1));
        };
        stream = {bits(source, 12, 10), bits(source, 22, 3) + 1, bits(source, 32, 1), bits(source, 26, 2)};
        time = first_time;
        bool const clocks_agree = bits(status, 0, 15) == bits(time, 0, 15) && bits(status, 16, 15) == bits(time, 0, 15);
        is_sound = bits(status, 33, 2) == 0 && (clocks_agree || bits(status, 0, 31) == 0); // zero: they are not given
    }

    Bytes samples;
    StreamId stream{};
    std::uint64_t time = 0;
    bool is_sound = false;
};

/// A fragment's header, and those of its packets that are to be trusted.
struct Parsed {
    FragmentHeader header;
    std::vector<Packet> packets;
    std::size_t dropped = 0;
};

template <class Items, class Key>
auto commonest(Items const& items, Key const& key)
{
    std::map<decltype(key(items.front())), int> counts;
    for (auto const& item : items) {
        ++counts[key(item)];
    }
    return std::ranges::max_element(counts, {}, [](auto const& count) { return count.second; })->first;
}

Parsed parse(Fragment const& fragment, ChannelMap const& map)
{
    if (!fragment.fault.empty()) {
        refuse("{}", fragment.fault);
    }
    ByteReader reader(fragment.bytes.bytes(), "its header");
    Parsed parsed{reader.read<FragmentHeader>()};
    FragmentHeader const& header = parsed.header;
    if (header.marker != 0x11112222 || header.version != 5 || header.type != 12) {
        refuse("its header has the marker {:#x}, version {} and type {}, not 0x11112222, 5 and 12", header.marker,
               header.version, header.type);
    }
    for (std::uint64_t end = sizeof header + Packet::bytes;
         end <= std::min<std::uint64_t>(header.size, fragment.bytes.size()); end += Packet::bytes) {
        parsed.packets.emplace_back(reader.take(Packet::bytes));
    }
    parsed.dropped = std::erase_if(parsed.packets, [](Packet const& packet) { return !packet.is_sound; });
    if (parsed.packets.empty()) {
        refuse("it has no {}", parsed.dropped > 0 ? "frame without a CRC or timing error" : "data");
    }
    StreamId const stream = commonest(parsed.packets, [](Packet const& packet) { return packet.stream; });
    if (!map.streams.contains(stream)) {
        refuse("the channel map has nothing for its crate {}, WIB {} and link {}", stream.crate, stream.board,
               stream.link);
    }
    parsed.dropped += std::erase_if(parsed.packets, [&](Packet const& packet) { return packet.stream != stream; });
    return parsed;
}

/// The ticks of a record.
struct Span {
    std::uint64_t first_time;
    int ticks;

    /// The column that is nearest to `time`. It may lie far outside the frame.
    std::int64_t column(std::uint64_t time) const
    {
        return static_cast<std::int64_t>(time - first_time + steps_per_tick / 2) >> 5U;
    }
};

/// By the majority, so that one damaged header cannot move the window.
Span common_span(std::vector<Parsed> const& fragments)
{
    auto const [begin, end, phase] = commonest(fragments, [](Parsed const& each) {
        return std::tuple(each.header.window_begin, each.header.window_end,
                          (each.packets.front().time - each.header.window_begin) % steps_per_tick);
    });
    constexpr std::uint64_t longest = std::uint64_t(1) << 24U; // a quarter of a second
    if (end <= begin || end - begin <= phase || end - begin > longest) {
        refuse("its readout window, from {} to {}, is empty or longer than the limit of {} steps", begin, end, longest);
    }
    return {begin + phase, static_cast<int>(divide_up(end - begin - phase, steps_per_tick))};
}

/// Fills a frame stream by stream, and notes what has been filled.
class Assembly {
  public:
    Assembly(ChannelMap const& map, std::set<int> const& crates, Span span, std::pmr::memory_resource* memory)
        : map_(map), span_(span), frame_(blank(crates, memory))
    {
    }

    /// Returns whether the stream is now whole.
    bool add(Parsed const& fragment)
    {
        StreamId const stream = fragment.packets.front().stream;
        std::array<std::ptrdiff_t, StreamId::channels> rows{};
        std::ranges::transform(map_.streams.at(stream), rows.begin(), [&](std::int32_t channel) {
            return channel < 0 ? -1
                               : std::ranges::lower_bound(frame_.info.channels, channel) - frame_.info.channels.begin();
        });
        std::vector<bool>& filled = filled_.at(stream);
        for (Packet const& packet : fragment.packets) {
            for (int tick = 0; tick < ticks_per_packet; ++tick) {
                if (std::int64_t const column = span_.column(packet.time) + tick; column >= 0 && column < span_.ticks) {
                    unpack(packet.samples.subspan(tick * bytes_per_tick), rows,
                           &frame_.storage.elements<std::int16_t>()[column * frame_.samples.rows]);
                    filled[column] = true;
                }
            }
        }
        return std::ranges::count(filled, false) == 0;
    }

    DenseFrame finish() &&
    {
        std::vector<MaskedSpan> gaps;
        for (auto const& [stream, filled] : filled_) {
            for (auto first = filled.begin(), end = first;
                 (first = std::find(end, filled.end(), false)) != filled.end();) {
                end = std::find(first, filled.end(), true);
                for (std::int32_t const channel : map_.streams.at(stream)) {
                    gaps.push_back(
                        {channel, static_cast<int>(first - filled.begin()), static_cast<int>(end - filled.begin())});
                }
            }
        }
        std::erase_if(gaps, [](MaskedSpan const& gap) { return gap.channel < 0; });
        if (join_spans(gaps); !gaps.empty()) {
            frame_.info.masks.push_back({std::string(bad_mask), std::move(gaps)});
        }
        return std::move(frame_);
    }

  private:
    DenseFrame blank(std::set<int> const& crates, std::pmr::memory_resource* memory)
    {
        std::vector<std::int32_t> channels;
        for (auto const& [stream, places] : map_.streams) {
            if (crates.contains(stream.crate)) {
                std::ranges::copy_if(places, std::back_inserter(channels),
                                     [](std::int32_t channel) { return channel >= 0; });
                filled_[stream];
            }
        }
        std::ranges::sort(channels);
        DenseFrame frame =
            blank_frame(SampleType::int16, static_cast<int>(channels.size()), span_.ticks, false, memory);
        std::ranges::fill(frame.storage.elements<std::int16_t>(), 0);
        frame.info = {.tick_ns = steps_per_tick * ns_per_step, .channels = std::move(channels)};
        for (auto& [stream, filled] : filled_) {
            filled.resize(span_.ticks);
        }
        return frame;
    }

    /// Four channels fill seven bytes.
    static void unpack(Bytes line, std::array<std::ptrdiff_t, StreamId::channels> const& rows, std::int16_t* column)
    {
        for (std::size_t place = 0; place < rows.size(); place += 4) {
            std::uint64_t four = 0;
            std::memcpy(&four, &line[place / 4 * 7], 7);
            for (std::size_t index = place; index < place + 4; ++index, four >>= 14U) {
                if (rows[index] >= 0) {
                    column[rows[index]] = static_cast<std::int16_t>(four & 0x3FFFU);
                }
            }
        }
    }

    ChannelMap const& map_;
    Span span_;
    std::map<StreamId, std::vector<bool>> filled_;
    DenseFrame frame_;
};

} // namespace

DecodedRecord decode_record(std::span<Fragment const> fragments, ChannelMap const& map,
                            std::pmr::memory_resource* memory)
{
    std::vector<Parsed> usable;
    std::vector<std::string> names;
    std::vector<std::string> faults;
    std::set<int> crates;
    for (Fragment const& fragment : fragments) {
        try {
            crates.insert(usable.emplace_back(parse(fragment, map)).packets.front().stream.crate);
            names.push_back(fragment.name);
        } catch (InputError const& error) {
            faults.push_back(fmt::format("{}: {}", fragment.name, error.what()));
        }
    }
    if (usable.empty()) {
        refuse("it has no WIBEth fragment{}",
               faults.empty() ? "s" : fmt::format(" that can be used ({})", faults.front()));
    }
    Span const span = common_span(usable);
    Assembly assembly(map, crates, span, memory);
    for (std::size_t index = 0; index < usable.size(); ++index) {
        if (!assembly.add(usable[index])) {
            faults.push_back(
                fmt::format("{}: {}", names[index],
                            usable[index].dropped > 0 ? "it has frames with errors" : "it lacks part of the window"));
        }
    }
    DecodedRecord record{std::move(assembly).finish(), std::move(faults)};
    std::uint64_t const trigger = commonest(usable, [](Parsed const& each) { return each.header.trigger_time; });
    record.frame.info.time_ns = ns_per_step * static_cast<double>(static_cast<std::int64_t>(span.first_time - trigger));
    return record;
}

} // namespace wirespeed::raw
