#pragma once

#include "engine/processor.hpp"
#include "io/raw/channel_map.hpp"

#include <set>

namespace wirespeed {

/// What can be drawn of a frame of ADC counts. All but the first run the chain.
enum class Panel { raw, deconvolved, rois };

/// Both ends are included.
struct Interval {
    int first;
    int last;
};

/// An event display: a row for each plane, and one or more columns for each file.
struct ShowJob {
    std::vector<std::filesystem::path> inputs; ///< ADC counts or charge, told apart by their content
    std::filesystem::path output;              ///< PNG
    std::string tag;                           ///< as ReadOptions has these two
    std::shared_ptr<raw::ChannelMap const> channel_map;
    std::optional<int> frame; ///< its number; or else each file's first
    /// If empty: all that the detector's data files allow, less the ROIs if an input is a result already.
    std::set<Panel> panels;
    std::set<int> planes = {0, 1, 2};
    std::optional<Interval> channels;
    std::optional<Interval> ticks;
    std::optional<double> adc_limit; ///< where the colours end
    std::optional<double> charge_limit;
    int panel_width = 400; ///< pixels
    /// An empty detector is taken from the files' provenance. One anode is drawn: by default, the first.
    Options options{.detector = ""};
};

struct ShowResult {
    int frame;
    std::vector<std::string> columns; ///< their titles
};

ShowResult show(ShowJob const& job);

} // namespace wirespeed
