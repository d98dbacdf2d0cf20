#pragma once

#include "node/record/series.hpp"

#include <string>

namespace wirespeed::report {

/// Lines against time. On a page, they show their values under the pointer and zoom together.
struct TimeChart {
    struct Line {
        std::string name;
        node::Series const* series;
        int colour = 0; ///< a position in the palette
        bool is_dashed = false;
    };

    std::string title;
    std::string unit;
    std::vector<Line> lines;
};

/// The charts' data and the script that draws them. Together they stay under 4 MB, and every line keeps its peaks.
std::string to_html(std::vector<TimeChart> const& charts, double elapsed_s);

} // namespace wirespeed::report
