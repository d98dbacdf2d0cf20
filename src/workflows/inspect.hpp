#pragma once

#include "engine/processor.hpp"
#include "io/raw/channel_map.hpp"
#include "report/json.hpp"

namespace wirespeed {

/// A look at the state of a detector's channels, from frames of ADC counts.
struct InspectJob {
    std::vector<std::filesystem::path> inputs;
    std::filesystem::path output;      ///< the page, as HTML
    std::filesystem::path description; ///< Jsonnet; if empty, it is named like the page
    std::string tag;                   ///< as ReadOptions has these two
    std::shared_ptr<raw::ChannelMap const> channel_map;
    std::optional<int> frames;       ///< the most to read, of all the inputs together
    Options options{.detector = ""}; ///< an empty detector is taken from the files' provenance
};

struct InspectResult {
    std::string verdict;
    std::filesystem::path description;
    report::Json figures; ///< those of the page's tables, with units in the key names
};

InspectResult inspect(InspectJob job);

} // namespace wirespeed
