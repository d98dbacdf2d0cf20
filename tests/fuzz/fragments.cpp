#include "io/raw/fragments.hpp"

#include "engine/unpacked.hpp"
#include "fuzz/target.hpp"
#include "io/raw/fragment.hpp"

#include <numeric>

namespace wirespeed::fuzz {

// The input's two halves are two fragments.
void parse(Bytes input)
{
    raw::ChannelMap map;
    for (int quarter = 0; quarter < 2; ++quarter) {
        for (raw::FormatFacts const& each : raw::formats) {
            int const first = 64 * static_cast<int>(map.streams.size()) - 1;
            auto& channels = map.streams[{0, 1, 0, quarter, each.format}];
            std::iota(channels.begin(), channels.end(), first);
        }
    }
    std::array const copies = {Buffer::copy_of(input.first(input.size() / 2)),
                               Buffer::copy_of(input.subspan(input.size() / 2))};
    raw::PackedFrame const frame =
        raw::index_fragments(std::array<Bytes, 2>{copies[0].bytes(), copies[1].bytes()}, map);
    unpacked(frame.info, frame.samples);
}

} // namespace wirespeed::fuzz
