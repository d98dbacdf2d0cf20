#include "engine/unpacked.hpp"
#include "fuzz/target.hpp"
#include "io/raw/fragments.hpp"

#include <numeric>

namespace wirespeed::fuzz {

// The input's two halves are two fragments.
void parse(Bytes input)
{
    raw::ChannelMap map;
    for (int quarter = 0; quarter < 2; ++quarter) {
        auto& channels = map.streams[{0, 1, 0, quarter}];
        std::iota(channels.begin(), channels.end(), 64 * quarter - 1);
    }
    std::array const copies = {Buffer::copy_of(input.first(input.size() / 2)),
                               Buffer::copy_of(input.subspan(input.size() / 2))};
    raw::PackedFrame const frame =
        raw::index_fragments(std::array<Bytes, 2>{copies[0].bytes(), copies[1].bytes()}, map);
    unpacked(frame.info, frame.samples);
}

} // namespace wirespeed::fuzz
