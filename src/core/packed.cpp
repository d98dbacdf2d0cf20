#include "core/packed.hpp"

#include "core/check.hpp"
#include "core/masks.hpp"

#include <algorithm>

namespace wirespeed {
namespace {

bool is_inside(Packet const& packet, PackedSamples const& all)
{
    bool const is_in_frame = packet.first_row >= 0 && packet.first_row < all.rows &&
                             packet.first_row % Packet::rows == 0 && packet.ticks > 0 &&
                             packet.ticks <= Packet::most_ticks && packet.first_tick >= 0 &&
                             packet.first_tick <= all.ticks - packet.ticks;
    std::size_t const size =
        packet.block >= 0 && packet.block < std::ssize(all.blocks) ? all.blocks[packet.block].size() : 0;
    return is_in_frame && packet.offset % 4 == 0 && packet.offset <= size &&
           packet.ticks * Packet::line_bytes <= size - packet.offset;
}

} // namespace

PackedSamples PackedSamples::row_range(int first, int count) const
{
    PackedSamples range{count, ticks, blocks};
    for (Packet const& packet : packets) {
        if (packet.first_row >= first && packet.first_row < first + count) {
            range.packets.emplace_back(packet).first_row -= first;
        }
    }
    return range;
}

PackedSamples PackedSamples::tick_range(int first, int count) const
{
    PackedSamples range{rows, count, blocks};
    for (Packet const& packet : packets) {
        int const begin = std::max(packet.first_tick, first);
        if (int const end = std::min(packet.first_tick + packet.ticks, first + count); begin < end) {
            range.packets.push_back({packet.block, packet.offset + (begin - packet.first_tick) * Packet::line_bytes,
                                     packet.first_row, begin - first, end - begin});
        }
    }
    return range;
}

std::vector<MaskedSpan> PackedSamples::gaps(FrameInfo const& info) const
{
    if (rows % Packet::rows != 0 || rows != std::ssize(info.channels) || ticks < 0) {
        refuse("there are {} rows of {} packed ticks and {} channels, but each packet needs {} of both", rows, ticks,
               info.channels.size(), Packet::rows);
    }
    std::vector<std::vector<std::pair<int, int>>> held(rows / Packet::rows); // first and end ticks
    for (Packet const& packet : packets) {
        if (!is_inside(packet, *this)) {
            refuse("packet {} lies outside the frame or its block, or is not aligned", &packet - packets.data());
        }
        held[packet.first_row / Packet::rows].emplace_back(packet.first_tick, packet.first_tick + packet.ticks);
    }

    std::vector<MaskedSpan> found;
    for (int first_row = 0; auto& ranges : held) {
        std::ranges::sort(ranges);
        ranges.emplace_back(ticks, ticks);
        for (int reached = 0; auto const& [first, end] : ranges) {
            if (first < reached) {
                refuse("two packets hold tick {} of row {}", first, first_row);
            }
            for (int row = first_row; first > reached && row < first_row + Packet::rows; ++row) {
                found.push_back({info.channels[row], info.first_tick + reached, info.first_tick + first});
            }
            reached = end;
        }
        first_row += Packet::rows;
    }
    std::erase_if(found, [](MaskedSpan const& gap) { return gap.channel < 0; });
    join_spans(found);
    return found;
}

} // namespace wirespeed
