#include "io/raw/fragments.hpp"

#include "io/raw/record_index.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace wirespeed::raw {

PackedFrame index_fragments(std::span<Bytes const> fragments, ChannelMap const& map)
{
    RecordIndex index(map);
    for (Bytes const& bytes : fragments) {
        index.add(fmt::format("fragment {}", &bytes - fragments.data()),
                  [&](std::size_t count) { return bytes.first(std::min(count, bytes.size())); });
    }
    index.settle();
    RecordPart const whole = index.parts([](int /*channel*/) { return 0; })[0];
    std::vector<Bytes> contents(whole.fragments.size());
    std::ranges::transform(whole.fragments, contents.begin(), [&](int position) { return fragments[position]; });

    Damage damage = index.unusable();
    PackedFrame frame = index.index(whole, contents, damage);
    damage.warn("a record");
    return frame;
}

} // namespace wirespeed::raw
