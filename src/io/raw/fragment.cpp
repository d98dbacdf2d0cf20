#include "io/raw/fragment.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"
#include "core/packed.hpp"
#include "io/byte_reader.hpp"

#include <array>
#include <cstring>
#include <limits>
#include <utility>

namespace wirespeed::raw {
namespace {

/// Versions 5 and 6 differ only in what their status bits are called.
struct FragmentHeader {
    std::uint32_t marker;
    std::uint32_t version;
    std::uint64_t size; ///< with this header
    std::uint64_t trigger_number;
    std::uint64_t trigger_time;
    std::uint64_t window_begin;
    std::uint64_t window_end;
    std::uint32_t run;
    std::uint32_t status;
    std::uint32_t type;
    std::uint16_t sequence;
    std::array<std::uint16_t, 5> origin;
};
static_assert(sizeof(FragmentHeader) == 72);

constexpr std::uint32_t fragment_marker = 0x11112222;
constexpr std::size_t frame_header_bytes = 32;
constexpr std::size_t frame_bytes = frame_header_bytes + Packet::most_ticks * Packet::line_bytes;

int bits(std::uint64_t word, unsigned first, unsigned count)
{
    return static_cast<int>(word >> first & ((1U << count) - 1));
}

struct FrameHeader {
    std::uint64_t source;
    std::uint64_t time;
    std::uint64_t status;

    /// The detector's number is left out, since early data of the top electronics had it wrong.
    StreamId stream(Format format) const
    {
        return format == Format::wib_eth
                   ? StreamId{bits(source, 12, 10), bits(source, 22, 3) + 1, bits(source, 32, 1), bits(source, 26, 2)}
                   : StreamId{bits(source, 12, 10), bits(source, 22, 4) + 1, 0, bits(source, 26, 8), format};
    }
    bool has_error(Format format) const
    {
        return (format == Format::wib_eth ? bits(status, 33, 2) : bits(status, 26, 16)) != 0;
    }
    /// In WIBEth, each of the two front-end chips counts the lowest 15 bits of the time.
    int clock(unsigned chip) const { return bits(status, 16 * chip, 15); }
    bool is_in_step(unsigned chip) const { return clock(chip) == bits(time, 0, 15); }
};

FragmentHeader read_header(Bytes fragment)
{
    auto const header = ByteReader(fragment, "its header").read<FragmentHeader>();
    if (header.marker != fragment_marker || (header.version != 5 && header.version != 6) ||
        std::ranges::count(formats, header.type, &FormatFacts::type) == 0) {
        refuse("its header has the marker {:#x}, version {} and type {}, not 0x11112222, 5 or 6, and 12 or 15",
               header.marker, header.version, header.type);
    }
    return header;
}

/// Of the whole frames among these first bytes of a fragment.
std::vector<FrameHeader> frame_headers(Bytes start)
{
    std::uint64_t const size = std::min<std::uint64_t>(read_header(start).size, start.size());
    std::vector<FrameHeader> headers;
    headers.reserve(size / frame_bytes);
    for (std::uint64_t at = sizeof(FragmentHeader); at + frame_bytes <= size; at += frame_bytes) {
        headers.push_back(ByteReader(start.subspan(at), "a frame").read<FrameHeader>());
    }
    return headers;
}

/// Its four words. A WIBEth frame has both clocks in step and both links up; a TDEEth one has its time in ns too.
std::array<std::uint64_t, 4> sound_header(StreamId stream, std::uint64_t time)
{
    auto const field = [](int value, unsigned first) { return static_cast<std::uint64_t>(value) << first; };
    std::uint64_t const source = field(2, 0) | field(stream.crate, 12) | field(stream.board - 1, 22) |
                                 field(stream.quarter, 26) | field(stream.link, 32);
    if (stream.format == Format::tde_eth) {
        return {source | field(11, 6), time, 0, time * ns_per_step};
    }
    int const clock = bits(time, 0, 15);
    return {source | field(3, 6), time, field(clock, 0) | field(clock, 16) | field(3, 35), 0};
}

void pack_line(std::span<std::span<std::int16_t const> const> rows, std::size_t tick, std::byte* line)
{
    std::uint64_t pending = 0;
    int count = 0; // of bits
    for (std::span<std::int16_t const> const row : rows) {
        pending |= static_cast<std::uint64_t>(tick < row.size() ? row[tick] : 0) << count;
        for (count += Packet::sample_bits; count >= 8; count -= 8, pending >>= 8U) {
            *line++ = static_cast<std::byte>(pending);
        }
    }
}

} // namespace

FragmentHead read_head(ReadStart const& read)
{
    Bytes const start = read(sizeof(FragmentHeader) + 3 * frame_bytes);
    FragmentHeader const header = read_header(start);
    FormatFacts const& facts = *std::ranges::find(formats, header.type, &FormatFacts::type);
    auto const has_error = [&](FrameHeader const& frame) { return frame.has_error(facts.format); };
    auto const claim = [&](FrameHeader const& frame) {
        return std::pair(frame.stream(facts.format),
                         phase_of(ns_between(header.window_begin, frame.time), facts.tick_ns));
    };
    std::vector<FrameHeader> frames = frame_headers(start);
    if (std::ranges::any_of(frames,
                            [&](auto const& frame) { return has_error(frame) || claim(frame) != claim(frames[0]); })) {
        frames = frame_headers(read(std::numeric_limits<std::size_t>::max()));
    }
    if (std::size_t const dropped = std::erase_if(frames, has_error); frames.empty()) {
        refuse("it has no {}", dropped > 0 ? "frame without an error" : "data");
    }
    auto const [stream, phase] = commonest(frames, claim);
    return {stream, header.sequence, header.trigger_time, header.window_begin, header.window_end, phase};
}

// A front end's clock shows a damaged frame only if it is in step as a rule. DUNE's simulation leaves one clock at
// zero, and the DAQ's emulator replays frames with both as they were.
FrameList list_frames(Bytes fragment, StreamId stream)
{
    std::vector<FrameHeader> const headers = frame_headers(fragment);
    FrameList list;
    list.frames.reserve(headers.size());
    std::array<bool, 2> is_check{};
    for (unsigned chip = 0; chip < is_check.size() && stream.format == Format::wib_eth; ++chip) {
        auto const is_mostly = [&](auto const& holds) {
            return 2 * std::ranges::count_if(headers, holds) > std::ssize(headers);
        };
        is_check[chip] = is_mostly([&](FrameHeader const& frame) { return frame.is_in_step(chip); });
        list.has_stray_clock |=
            is_mostly([&](FrameHeader const& frame) { return !frame.is_in_step(chip) && frame.clock(chip) != 0; });
    }
    for (std::size_t at = sizeof(FragmentHeader); FrameHeader const& frame : headers) {
        if (frame.has_error(stream.format) || frame.stream(stream.format) != stream ||
            (is_check[0] && !frame.is_in_step(0)) || (is_check[1] && !frame.is_in_step(1))) {
            ++list.dropped;
        } else {
            list.frames.push_back({frame.time, at + frame_header_bytes});
        }
        at += frame_bytes;
    }
    return list;
}

std::vector<std::byte> make_fragment(FragmentHead const& head, int record,
                                     std::span<std::span<std::int16_t const> const, StreamId::channels> rows)
{
    FormatFacts const& facts = facts_of(head.stream.format);
    std::uint64_t const frame_steps = Packet::most_ticks * facts.tick_ns / ns_per_step;
    std::uint64_t const frames = divide_up(head.window_end - head.window_begin, frame_steps);
    std::vector<std::byte> bytes(sizeof(FragmentHeader) + frames * frame_bytes);
    FragmentHeader const header{.marker = fragment_marker,
                                .version = 5,
                                .size = bytes.size(),
                                .trigger_number = static_cast<std::uint64_t>(record),
                                .trigger_time = head.trigger_time,
                                .window_begin = head.window_begin,
                                .window_end = head.window_end,
                                .type = facts.type,
                                .sequence = static_cast<std::uint16_t>(head.sequence),
                                .origin = {3, 2, 1}};
    std::memcpy(bytes.data(), &header, sizeof header);
    for (std::size_t index = 0; index < frames; ++index) {
        std::byte* const frame = bytes.data() + sizeof header + index * frame_bytes;
        auto const own = sound_header(head.stream, head.window_begin + index * frame_steps);
        std::memcpy(frame, own.data(), sizeof own);
        for (std::size_t tick = 0; tick < Packet::most_ticks; ++tick) {
            pack_line(rows, index * Packet::most_ticks + tick, frame + frame_header_bytes + tick * Packet::line_bytes);
        }
    }
    return bytes;
}

} // namespace wirespeed::raw
