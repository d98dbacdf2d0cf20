#pragma once

#include "io/data_file.hpp"

#include <array>
#include <map>

namespace wirespeed::raw {

/// One stream of 64 channels from a warm interface board, as its frames name it.
struct StreamId {
    static constexpr int channels = 64;

    int crate;
    int board; ///< counts from 1
    int link;
    int quarter; ///< of the link's 256 channels

    auto operator<=>(StreamId const&) const = default;
};

/// From the hardware's places to offline channels, as in duneprototypes' PD2HDChannelMap_WIBEth files.
struct ChannelMap {
    std::map<StreamId, std::array<std::int32_t, StreamId::channels>> streams; ///< -1 for a place that is not used
    FileIdentity file;
};

/// Refuses a map of the FELIX readout, which has the same columns.
/// \param name  sought as by `find_data_file`. Every error names the file and the line.
ChannelMap read_channel_map(std::string const& name);

} // namespace wirespeed::raw
