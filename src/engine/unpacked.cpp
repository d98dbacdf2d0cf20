#include "engine/unpacked.hpp"

#include "core/masks.hpp"
#include "steps/unpack/unpack.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace wirespeed {

DenseFrame unpacked(FrameInfo const& info, PackedSamples const& samples, std::pmr::memory_resource* memory)
{
    std::vector<MaskedSpan> gaps = samples.gaps(info);
    std::vector<std::int32_t> channels = info.channels;
    std::erase(channels, -1);
    std::ranges::sort(channels);
    DenseFrame frame = blank_frame(SampleType::int16, static_cast<int>(channels.size()), samples.ticks, true, memory);
    MatrixView const dense(frame.storage.elements<std::int16_t>().data(), frame.samples.rows, samples.ticks);
    std::ranges::fill(dense.flat(), 0);

    std::vector<std::int16_t*> starts(samples.rows);
    std::ranges::transform(info.channels, starts.begin(), [&](std::int32_t channel) {
        return channel == -1
                   ? nullptr
                   : dense[static_cast<int>(std::ranges::lower_bound(channels, channel) - channels.begin())].data();
    });
    for (Packet const& packet : samples.packets) {
        std::array<std::int16_t*, Packet::rows> rows{};
        std::ranges::transform(
            std::span(starts).subspan(packet.first_row, Packet::rows), rows.begin(),
            [&](std::int16_t* start) { return start != nullptr ? start + packet.first_tick : nullptr; });
        steps::unpack_packet(samples.bytes_of(packet), rows);
    }

    frame.info = info;
    frame.info.channels = std::move(channels);
    if (!gaps.empty()) {
        add_masks(frame.info.masks, {{std::string(bad_mask), std::move(gaps)}});
    }
    return frame;
}

} // namespace wirespeed
