#include "io/raw/record_index.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"
#include "core/log.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

namespace wirespeed::raw {
namespace {

/// Appends the packets of one stream, in the order of time and without overlaps, and returns how many ticks they hold.
/// \param found  whose ticks may lie outside the frame
int place_packets(std::vector<std::pair<std::int64_t, Packet>> found, PackedSamples& samples)
{
    std::ranges::stable_sort(found, {}, [](auto const& timed) { return timed.first; });
    std::int64_t reached = 0;
    int held = 0;
    for (auto [tick, packet] : found) {
        std::int64_t const first = std::max(tick, reached);
        if (std::int64_t const end = std::min<std::int64_t>(tick + packet.ticks, samples.ticks); first < end) {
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
            refuse("the channel map has nothing for its crate {}, WIB {} and link {}", head.stream.crate,
                   head.stream.board, head.stream.link);
        }
        head.sequence = sequence.value_or(head.sequence);
        usable_.push_back({static_cast<int>(usable_.size() + unusable_.faults.size()), std::move(name), head});
    } catch (InputError const& error) {
        unusable_.faults.push_back(fmt::format("{}: {}", name, error.what()));
    }
}

// By the majority, so that one damaged header cannot move a window.
RecordIndex::Window RecordIndex::window() const
{
    if (usable_.empty()) {
        refuse("it has no WIBEth fragment{}",
               unusable_.faults.empty() ? "s" : fmt::format(" that can be used ({})", unusable_.faults.front()));
    }
    std::map<int, std::vector<FragmentHead>> sequences;
    for (Usable const& fragment : usable_) {
        sequences[fragment.head.sequence].push_back(fragment.head);
    }
    auto const claim = [](FragmentHead const& head) {
        return std::tuple(head.window_begin, head.window_end, head.phase);
    };
    auto const first = commonest(sequences.begin()->second, claim);
    Window const whole{std::get<0>(first), std::get<1>(commonest(sequences.rbegin()->second, claim)),
                       std::get<2>(first)};
    if (whole.end <= whole.begin || whole.end - whole.begin <= whole.phase ||
        whole.end - whole.begin > longest_window_steps) {
        refuse("its readout window, from {} to {}, is empty or longer than the limit of {} steps", whole.begin,
               whole.end, longest_window_steps);
    }
    return whole;
}

std::map<int, RecordPart> RecordIndex::parts(std::function<int(int channel)> const& part_of) const
{
    std::set<int> crates;
    std::multimap<StreamId, int> positions;
    for (Usable const& fragment : usable_) {
        crates.insert(fragment.head.stream.crate);
        positions.emplace(fragment.head.stream, fragment.position);
    }
    std::map<int, RecordPart> parts;
    for (auto const& [stream, places] : map_.streams) {
        for (int place = 0; place < StreamId::channels && crates.contains(stream.crate); ++place) {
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
    Window const whole = window();
    std::uint64_t const first_time = whole.begin + whole.phase;
    std::uint64_t const trigger = commonest(usable_, [](Usable const& each) { return each.head.trigger_time; });
    PackedFrame frame{{.time_ns = ns_per_step * static_cast<double>(static_cast<std::int64_t>(first_time - trigger)),
                       .tick_ns = steps_per_tick * ns_per_step,
                       .channels = part.channels},
                      {.rows = static_cast<int>(part.channels.size()),
                       .ticks = static_cast<int>(divide_up(whole.end - first_time, steps_per_tick)),
                       .blocks = {contents.begin(), contents.end()}}};

    auto const fragment = [&](int block) -> Usable const& {
        return *std::ranges::lower_bound(usable_, part.fragments[block], {}, &Usable::position);
    };
    for (int block = 0, first_row = 0; StreamId const stream : part.streams) {
        std::vector<std::pair<std::int64_t, Packet>> found;
        std::string const* suspect = nullptr;
        bool has_errors = false;
        for (; block < std::ssize(contents) && fragment(block).head.stream == stream; ++block) {
            if (contents[block].empty()) {
                continue;
            }
            FrameList const list = list_frames(contents[block], stream);
            for (auto const& [time, offset] : list.frames) {
                auto const nearest_tick = static_cast<std::int64_t>(time - first_time + steps_per_tick / 2) >> 5U;
                found.emplace_back(nearest_tick, Packet{block, offset, first_row, 0, Packet::most_ticks});
            }
            suspect = suspect == nullptr || list.dropped > 0 ? &fragment(block).name : suspect;
            has_errors = has_errors || list.dropped > 0;
            damage.has_stray_clock = damage.has_stray_clock || list.has_stray_clock;
        }
        if (place_packets(std::move(found), frame.samples) < frame.samples.ticks && suspect != nullptr) {
            damage.faults.push_back(*suspect +
                                    (has_errors ? ": it has frames with errors" : ": it lacks part of the window"));
        }
        first_row += Packet::rows;
    }
    return frame;
}

} // namespace wirespeed::raw
