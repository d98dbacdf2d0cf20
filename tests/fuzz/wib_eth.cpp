#include "io/raw/wib_eth.hpp"

#include "fuzz/target.hpp"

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
    std::array const fragments = {raw::Fragment{"a", Buffer::copy_of(input.first(input.size() / 2))},
                                  raw::Fragment{"b", Buffer::copy_of(input.subspan(input.size() / 2))}};
    raw::decode_record(fragments, map, std::pmr::get_default_resource());
}

} // namespace wirespeed::fuzz
