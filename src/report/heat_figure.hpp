#pragma once

#include "core/buffer.hpp"
#include "core/matrix.hpp"
#include "report/axis.hpp"

#include <optional>

namespace wirespeed::report {

/// A grid of heat maps that share their x axis. Those in a row share their y axis, and those in a column their colours.
struct HeatFigure {
    struct Column {
        std::string title;
        std::string subtitle;
        std::string unit;            ///< columns of one unit get the same limit
        bool is_signed = false;      ///< or else its colours start at zero
        std::optional<double> limit; ///< of its colours; if not given, nearly the largest value
        /// [y][x], one for each row of the grid. A pixel that covers several values shows the one farthest from zero.
        std::vector<Matrix<float>> panels;
    };

    std::string title;
    Axis x;
    std::vector<Axis> rows;
    std::vector<Column> columns;
    int panel_width = 0; ///< pixels
    int panel_height = 0;
};

/// As a PNG file.
Buffer draw(HeatFigure const& figure);

} // namespace wirespeed::report
