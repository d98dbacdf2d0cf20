#pragma once

#include "report/axis.hpp"

namespace wirespeed::report {

/// Lines through points, or the points alone.
struct Chart {
    enum class Style { marked_line, line, dots, fine_dots };

    struct Series {
        std::string name;      ///< if empty, it is left out of the legend
        std::vector<double> y; ///< one for each x; a NaN leaves a gap
        int colour = 0;        ///< a position in the palette
        bool is_dashed = false;
        bool bridges_gaps = false;
        Style style = Style::marked_line; ///< the others suit thousands of points
    };

    /// Text above a point. One that would cover an earlier one is left out.
    struct Note {
        double x;
        double y;
        std::string text;
    };

    std::string title;
    std::string x_title;
    std::string y_title;
    std::vector<double> x;
    bool spaces_x_evenly = false; ///< and labels each, for a scan with uneven steps
    std::vector<Series> series;
    std::vector<Note> notes;
    bool shows_zero = true; ///< on the y axis
};

/// One SVG element with the charts side by side, for a page or as a file.
std::string to_svg(std::vector<Chart> const& charts);

} // namespace wirespeed::report
