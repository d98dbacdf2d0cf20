#include "files/raw/inputs.hpp"

#include "core/check.hpp"
#include "detector/detector.hpp"
#include "files/raw/record_file.hpp"

#include <algorithm>

namespace wirespeed::raw {

std::shared_ptr<ChannelMap const> channel_map_for(std::span<std::filesystem::path const> files,
                                                  std::shared_ptr<ChannelMap const> given,
                                                  Description const& description)
{
    auto const is_raw = [](std::filesystem::path const& file) {
        return in_context(file.string(), [&] { return is_hdf5(file); });
    };
    bool const needs_own = !given && !description.channel_map.empty() && std::ranges::any_of(files, is_raw);
    return needs_own ? channel_map_of(description) : std::move(given);
}

} // namespace wirespeed::raw
