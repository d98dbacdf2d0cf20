#include "runtime/gpu/inputs.hpp"

#include <cstddef>
#include <utility>

namespace wirespeed::gpu {

Array<std::byte> sent_samples(FrameShape const& shape)
{
    if (!shape.on_gpu || shape.is_on_card) {
        return {"sent samples", 0, 0, 0};
    }
    if (shape.order == FrameShape::Order::packed) {
        return {"sent samples", 0, shape.most_packets, Packet::most_ticks * Packet::line_bytes + most_packet_gap};
    }
    return {"sent samples", 0, shape.given_rows, shape.recorded_ticks * static_cast<int>(size_of(shape.type))};
}

Array<std::byte> sent_lists(FrameShape const& shape)
{
    std::size_t const bytes = place_lists(shape, 0).packets + sizeof(PlacedPacket) * shape.most_packets;
    return {"sent lists", 0, shape.on_gpu ? 1 : 0, static_cast<int>(bytes)};
}

FrameLists place_lists(FrameShape const& shape, Offset start)
{
    auto const take = [&](std::size_t bytes) { return std::exchange(start, start + round_up(bytes, 16)); };
    return {.header = take(sizeof(FrameHeader)),
            .source_rows = take(sizeof(int) * shape.rows),
            .row_order = take(sizeof(int) * shape.rows),
            .span_starts = take(shape.most_spans > 0 ? sizeof(int) * (shape.rows + 1) : 0),
            .spans = take(sizeof(TickSpan) * shape.most_spans),
            .packets = start};
}

} // namespace wirespeed::gpu
