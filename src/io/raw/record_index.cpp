#include "io/raw/record_index.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"
#include "core/log.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <tuple>
#include <utility>

namespace wirespeed::raw {
namespace {

std::int64_t nearest_tick(std::int64_t time, std::int64_t tick)
{
    return (time + tick / 2 - phase_of(time + tick / 2, tick)) / tick;
}

std::string describe(StreamId stream)
{
    return stream.format == Format::wib_eth
               ? fmt::format("crate {}, WIB {} and link {}", stream.crate, stream.board, stream.link)
               : fmt::format("top crate {}, slot {} and stream {}", stream.crate, stream.board - 1, stream.quarter);
}

/// What most of one format's fragments say, so that one damaged header cannot move a window.
struct Claim {
    RecordIndex::Window window;
    std::int64_t phase_ns;
};

Claim common_claim(std::map<int, std::vector<FragmentHead>> const& sequences)
{
    auto const claim = [](FragmentHead const& head) {
        return std::tuple(head.window_begin, head.window_end, head.phase_ns);
    };
    auto const first = commonest(sequences.begin()->second, claim);
    return {{std::get<0>(first), std::get<1>(commonest(sequences.rbegin()->second, claim))}, std::get<2>(first)};
}

/// Appends the packets of one stream, in the order of time and without overlaps, and returns how many ticks they hold.
/// \param found whose ticks may lie outside the stream's `ticks`
int place_packets(std::vector<std::pair<std::int64_t, Packet>> found, int ticks, PackedSamples& samples)
{
    if (auto const time = [](auto const& timed) { return timed.first; }; !std::ranges::is_sorted(found, {}, time)) {
        std::ranges::stable_sort(found, {}, time);
    }
    std::int64_t reached = 0;
    int held = 0;
    for (auto [tick, packet] : found) {
        std::int64_t const first = std::max(tick, reached);
        if (std::int64_t const end = std::min<std::int64_t>(tick + packet.ticks, ticks); first < end) {
            packet.offset += (first - tick) * Packet::line_bytes;
            packet.first_tick = static_cast<int>(first);
            packet.ticks = static_cast<int>(end - first);
            samples.packets.push_back(packet);
            held += packet.ticks;
            reached = end;
        }
    }
    return held;
}

} // namespace

void Damage::add(Damage const& more)
{
    faults.insert(faults.end(), more.faults.begin(), more.faults.end());
    has_stray_clock = has_stray_clock || more.has_stray_clock;
}

void Damage::warn(std::string_view place) const
{
    if (!faults.empty()) {
        wirespeed::warn(fmt::format("{}: what is damaged in {} of its fragments is masked (the first is {})", place,
                                    faults.size(), faults.front()));
    }
    if (has_stray_clock) {
        wirespeed::warn(fmt::format("{}: its front ends' clocks are out of step with the times of their frames, as in "
                                    "replayed data; the samples are placed by the frames' times",
                                    place));
    }
}

void RecordIndex::add(std::string name, ReadStart const& read, std::optional<int> sequence)
{
    try {
        FragmentHead head = read_head(read);
        if (!map_.streams.contains(head.stream)) {
            refuse("the channel map has nothing for its {}", describe(head.stream));
        }
        head.sequence = sequence.value_or(head.sequence);
        usable_.push_back({static_cast<int>(usable_.size() + unusable_.faults.size()), std::move(name), head});
    } catch (InputError const& error) {
        unusable_.faults.push_back(fmt::format("{}: {}", name, error.what()));
    }
}

void RecordIndex::settle()
{
    if (usable_.empty()) {
        refuse("it has no TDEEth or WIBEth fragment{}",
               unusable_.faults.empty() ? "s" : fmt::format(" that can be used ({})", unusable_.faults.front()));
    }
    trigger_ = commonest(usable_, [](Usable const& each) { return each.head.trigger_time; });
    std::map<Format, std::map<int, std::vector<FragmentHead>>> heads; // by sequence
    for (Usable const& fragment : usable_) {
        heads[fragment.head.stream.format][fragment.head.sequence].push_back(fragment.head);
    }
    std::map<Format, Claim> claims;
    window_ = {std::numeric_limits<std::uint64_t>::max(), 0};
    for (auto const& [format, sequences] : heads) {
        Window const own = (claims[format] = common_claim(sequences)).window;
        window_ = {std::min(window_.begin, own.begin), std::max(window_.end, own.end)};
    }

    std::int64_t const length = ns_between(window_.begin, window_.end);
    for (auto const& [format, claim] : claims) {
        std::int64_t const tick = facts_of(format).tick_ns;
        std::int64_t first = phase_of(ns_between(window_.begin, claim.window.begin) + claim.phase_ns, tick);
        if (window_.end <= window_.begin || length <= first || window_.end - window_.begin > longest_window_steps) {
            refuse("its readout window, from {} to {}, is empty or longer than the limit of {} steps", window_.begin,
                   window_.end, longest_window_steps);
        }
        if (!axes_.empty()) { // so that the formats begin within half a tick of each other
            first += tick * nearest_tick(axes_.begin()->second.first_ns - first, tick);
        }
        axes_[format] = {first, static_cast<int>(divide_up(length - first, tick))};
    }
}

std::map<int, RecordPart> RecordIndex::parts(std::function<int(int channel)> const& part_of) const
{
    std::set<std::pair<Format, int>> crates;
    std::multimap<StreamId, int> positions;
    for (Usable const& fragment : usable_) {
        crates.emplace(fragment.head.stream.format, fragment.head.stream.crate);
        positions.emplace(fragment.head.stream, fragment.position);
    }
    std::map<int, RecordPart> parts;
    for (auto const& [stream, places] : map_.streams) {
        for (int place = 0; place < StreamId::channels && crates.contains({stream.format, stream.crate}); ++place) {
            if (places[place] < 0) {
                continue;
            }
            RecordPart& part = parts[part_of(places[place])];
            if (part.streams.empty() || part.streams.back() != stream) {
                part.streams.push_back(stream);
                part.channels.resize(part.channels.size() + StreamId::channels, -1);
                for (auto [each, end] = positions.equal_range(stream); each != end; ++each) {
                    part.fragments.push_back(each->second);
                }
            }
            part.channels[part.channels.size() - StreamId::channels + place] = places[place];
        }
    }
    return parts;
}

PackedFrame RecordIndex::index(RecordPart const& part, std::span<Bytes const> contents, Damage& damage) const
{
    auto const trigger_to_begin = static_cast<double>(static_cast<std::int64_t>(window_.begin - trigger_));
    PackedFrame frame{{.time_ns = ns_per_step * trigger_to_begin + static_cast<double>(axes_.begin()->second.first_ns),
                       .tick_ns = 0,
                       .channels = part.channels},
                      {.rows = static_cast<int>(part.channels.size()), .blocks = {contents.begin(), contents.end()}}};
    for (StreamId const stream : part.streams) {
        frame.info.tick_ns = std::max(frame.info.tick_ns, static_cast<double>(facts_of(stream.format).tick_ns));
        frame.samples.ticks = std::max(frame.samples.ticks, axes_.at(stream.format).ticks);
    }

    auto const fragment = [&](int block) -> Usable const& {
        return *std::ranges::lower_bound(usable_, part.fragments[block], {}, &Usable::position);
    };
    for (int block = 0, first_row = 0; StreamId const stream : part.streams) {
        Axis const axis = axes_.at(stream.format);
        std::vector<std::pair<std::int64_t, Packet>> found;
        std::string const* suspect = nullptr;
        bool has_errors = false;
        for (; block < std::ssize(contents) && fragment(block).head.stream == stream; ++block) {
            if (contents[block].empty()) {
                continue;
            }
            FrameList const list = list_frames(contents[block], stream);
            found.reserve(list.frames.size());
            for (auto const& [time, offset] : list.frames) {
                found.emplace_back(
                    nearest_tick(ns_between(window_.begin, time) - axis.first_ns, facts_of(stream.format).tick_ns),
                    Packet{block, offset, first_row, 0, Packet::most_ticks});
            }
            suspect = suspect == nullptr || list.dropped > 0 ? &fragment(block).name : suspect;
            has_errors = has_errors || list.dropped > 0;
            damage.has_stray_clock = damage.has_stray_clock || list.has_stray_clock;
        }
        int const owed = axis.ticks - (axis.first_ns < 0 ? 1 : 0); // the DAQ need not send one from before the window
        if (place_packets(std::move(found), axis.ticks, frame.samples) < owed && suspect != nullptr) {
            damage.faults.push_back(*suspect +
                                    (has_errors ? ": it has frames with errors" : ": it lacks part of the window"));
        }
        first_row += Packet::rows;
    }
    return frame;
}

} // namespace wirespeed::raw
