#include "io/raw/channel_map.hpp"

#include "fuzz/target.hpp"

namespace wirespeed::fuzz {

void parse(Bytes input)
{
    raw::read_channel_map(as_file(input));
}

} // namespace wirespeed::fuzz
