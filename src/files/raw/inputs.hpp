#pragma once

#include "detector/description.hpp"
#include "io/raw/channel_map.hpp"

#include <filesystem>
#include <memory>
#include <span>

namespace wirespeed::raw {

/// The map to read these files by: `given`, or else the description's. That is read only if one of them is raw data,
/// so a job on frame files needs none.
std::shared_ptr<ChannelMap const> channel_map_for(std::span<std::filesystem::path const> files,
                                                  std::shared_ptr<ChannelMap const> given,
                                                  Description const& description);

} // namespace wirespeed::raw
