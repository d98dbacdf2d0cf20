#pragma once

#include "io/data_file.hpp"

#include <array>
#include <map>

namespace wirespeed::raw {

/// The DAQ's formats: that of the warm interface boards, and that of the vertical drift's top electronics.
enum class Format { wib_eth, tde_eth };

/// One stream of 64 channels, as its frames name it.
struct StreamId {
    static constexpr int channels = 64;

    int crate;
    int board;   ///< its slot, plus 1
    int link;    ///< 0 in TDEEth
    int quarter; ///< of the link's 256 channels; in TDEEth, the stream's whole number
    Format format = Format::wib_eth;

    auto operator<=>(StreamId const&) const = default;
};

/// From the hardware's places to offline channels.
struct ChannelMap {
    std::map<StreamId, std::array<std::int32_t, StreamId::channels>> streams; ///< -1 for a place that is not used
    FileIdentity file;
};

/// Reads a map of 13 columns, like ProtoDUNE-HD's, or of 12, like ProtoDUNE-VD's and the far detector's. Refuses one of
/// the FELIX readout, which has 13 too.
/// \param name  sought as by `find_data_file`. Every error names the file and the line.
ChannelMap read_channel_map(std::string const& name);

} // namespace wirespeed::raw
