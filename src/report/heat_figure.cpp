#include "report/heat_figure.hpp"

#include "report/canvas.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace wirespeed::report {
namespace {

constexpr int left_margin = 76;
constexpr int top_margin = 84;
constexpr int right_margin = 26;
constexpr int bottom_margin = 116;
constexpr int gutter = 22;
constexpr int mark_length = 4;

/// \param fraction  of the limit, from -1 to 1
Colour colour_of(double fraction, bool is_signed)
{
    using Ramp = std::array<Colour, 5>;
    static constexpr Ramp warm = {{{255, 255, 255}, {252, 214, 190}, {240, 130, 90}, {195, 35, 40}, {100, 0, 25}}};
    static constexpr Ramp cool = {{{255, 255, 255}, {205, 225, 242}, {110, 170, 215}, {35, 100, 175}, {8, 40, 100}}};
    static constexpr Ramp heat = {{{255, 255, 255}, {250, 175, 50}, {215, 65, 60}, {115, 25, 110}, {15, 10, 45}}};
    Ramp const& ramp = !is_signed ? heat : (fraction < 0 ? cool : warm);
    double const position = std::clamp(is_signed ? std::abs(fraction) : fraction, 0.0, 1.0) * (ramp.size() - 1);
    std::size_t const below = std::min(static_cast<std::size_t>(position), ramp.size() - 2);
    return mixed(ramp[below], ramp[below + 1], position - static_cast<double>(below));
}

Matrix<float> resampled(Matrix<float> const& values, int height, int width)
{
    auto const covered = [](std::int64_t pixel, int pixels, int count) {
        auto const first = static_cast<int>(pixel * count / pixels);
        return std::pair(first, std::max(static_cast<int>((pixel + 1) * count / pixels), first + 1));
    };
    Matrix<float> result(height, width);
    for (int y = 0; y < height; ++y) {
        for (auto [row, end_row] = covered(y, height, values.rows()); row < end_row; ++row) {
            for (int x = 0; x < width; ++x) {
                for (auto [column, end] = covered(x, width, values.columns()); column < end; ++column) {
                    if (std::abs(values[row][column]) > std::abs(result[y][x])) {
                        result[y][x] = values[row][column];
                    }
                }
            }
        }
    }
    return result;
}

/// The brightest pixels saturate, or they would wash out the rest. Zero for an empty panel.
double natural_limit(Matrix<float> const& panel)
{
    std::vector<float> sizes;
    for (float const value : panel.flat()) {
        if (value != 0 && std::isfinite(value)) {
            sizes.push_back(std::abs(value));
        }
    }
    if (sizes.empty()) {
        return 0;
    }
    auto const chosen =
        sizes.begin() + static_cast<std::ptrdiff_t>(std::min(panel.flat().size() / 150, sizes.size() / 8));
    std::ranges::nth_element(sizes, chosen, std::greater());
    return round_number(*chosen);
}

void draw_x_axis(Canvas& canvas, Box box, Axis const& axis, bool has_text, double finest)
{
    for (Axis::Mark const& mark : axis.marks(std::max(box.width / 70, 2), finest)) {
        int const x = box.left + static_cast<int>(axis.fraction(mark.value) * (box.width - 1));
        canvas.fill({x, box.bottom(), 1, mark_length}, Canvas::ink);
        if (has_text) { // at the ends it is drawn inwards, clear of the next panel's
            canvas.write(mark.text, x, box.bottom() + 14,
                         {.size = 12, .anchor = x < box.left + 12 ? 0.2 : (x > box.right() - 12 ? 0.8 : 0.5)});
        }
    }
    if (has_text) {
        canvas.write(axis.title, box.left + box.width / 2, box.bottom() + 32);
    }
}

void draw_y_axis(Canvas& canvas, Box box, Axis const& axis, bool has_text)
{
    for (Axis::Mark const& mark : axis.marks(std::max(box.height / 45, 2), 1)) {
        int const y = box.bottom() - 1 - static_cast<int>(axis.fraction(mark.value) * (box.height - 1));
        canvas.fill({box.left - mark_length, y, mark_length, 1}, Canvas::ink);
        if (has_text) {
            canvas.write(mark.text, box.left - 8, y, {.size = 12, .anchor = 1});
        }
    }
    if (has_text) {
        canvas.write(axis.title, box.left - 60, box.top + box.height / 2, {.upwards = true});
    }
}

void draw_colour_bar(Canvas& canvas, Box box, HeatFigure::Column const& column, double limit)
{
    Axis const axis{column.unit, column.is_signed ? -limit : 0, limit};
    for (int x = 0; x < box.width; ++x) {
        double const value = std::lerp(axis.least, axis.most, (x + 0.5) / box.width);
        canvas.fill({box.left + x, box.top, 1, box.height}, colour_of(value / limit, column.is_signed));
    }
    canvas.outline(box);
    draw_x_axis(canvas, box, axis, true, 0);
}

void draw_panel(Canvas& canvas, Box box, Matrix<float> const& pixels, double limit, bool is_signed)
{
    for (int y = 0; y < box.height; ++y) {
        for (int x = 0; x < box.width; ++x) {
            canvas.fill({box.left + x, box.bottom() - 1 - y, 1, 1}, colour_of(pixels[y][x] / limit, is_signed));
        }
    }
    canvas.outline(box);
}

} // namespace

Buffer draw(HeatFigure const& figure)
{
    auto const box_at = [&](int row, int column) {
        return Box{left_margin + column * (figure.panel_width + gutter),
                   top_margin + row * (figure.panel_height + gutter), figure.panel_width, figure.panel_height};
    };
    auto const rows = static_cast<int>(figure.rows.size());
    auto const columns = static_cast<int>(figure.columns.size());
    std::vector<std::vector<Matrix<float>>> pixels(columns);
    std::map<std::string, double> limits; // by unit
    for (int index = 0; index < columns; ++index) {
        HeatFigure::Column const& column = figure.columns[index];
        std::vector<double> natural;
        natural.reserve(column.panels.size());
        for (Matrix<float> const& panel : column.panels) {
            natural.push_back(
                natural_limit(pixels[index].emplace_back(resampled(panel, figure.panel_height, figure.panel_width))));
        }
        std::ranges::sort(natural);
        limits[column.unit] = std::max({limits[column.unit], natural[natural.size() / 2], 1.0});
    }

    Box const last = box_at(rows - 1, columns - 1);
    Canvas canvas(last.right() + right_margin, last.bottom() + bottom_margin);
    canvas.write(figure.title, left_margin, 22, {.size = 17, .anchor = 0});
    for (int index = 0; index < columns; ++index) {
        HeatFigure::Column const& column = figure.columns[index];
        double const limit = column.limit.value_or(limits[column.unit]);
        for (int row = 0; row < rows; ++row) {
            draw_panel(canvas, box_at(row, index), pixels[index][row], limit, column.is_signed);
            draw_x_axis(canvas, box_at(row, index), figure.x, row == rows - 1, 1);
            draw_y_axis(canvas, box_at(row, index), figure.rows[row], index == 0);
        }
        Box const top = box_at(0, index);
        canvas.write(column.title, top.left + top.width / 2, top.top - 32, {.size = 15});
        canvas.write(column.subtitle, top.left + top.width / 2, top.top - 13, {.size = 12});
        draw_colour_bar(canvas, {top.left, last.bottom() + 56, top.width, 12}, column, limit);
    }
    return canvas.to_png();
}

} // namespace wirespeed::report
