#pragma once

#include "io/dense_frame.hpp"
#include "io/raw/channel_map.hpp"

namespace wirespeed::raw {

struct Fragment {
    std::string name;
    Buffer bytes;
    std::string fault; ///< why it cannot be used, if that is known already
};

struct DecodedRecord {
    DenseFrame frame;
    std::vector<std::string> faults; ///< one for each fragment that is damaged
};

/// Makes one frame of a trigger record's WIBEth fragments, with every channel of each crate that is among them.
/// Whatever is damaged or missing is zero, and in the mask "bad". Its time counts from the trigger.
/// Refuses a record that has no samples to be trusted.
DecodedRecord decode_record(std::span<Fragment const> fragments, ChannelMap const& map,
                            std::pmr::memory_resource* memory);

} // namespace wirespeed::raw
