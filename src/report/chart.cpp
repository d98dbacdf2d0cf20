#include "report/chart.hpp"

#include "report/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace wirespeed::report {
namespace {

constexpr int chart_width = 400;
constexpr int chart_height = 300;
constexpr double plot_left = 58;
constexpr double plot_right = chart_width - 14;
constexpr double plot_top = 50;
constexpr double plot_bottom = chart_height - 46;

/// Okabe and Ito's, which the colour-blind can tell apart.
constexpr std::array palette = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};

std::string label(std::string_view text, double x, double y, std::string_view attributes = R"(text-anchor="middle")")
{
    return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" {}>{}</text>)", x, y, attributes, escaped(text));
}

bool is_dotted(Chart::Series const& series)
{
    return series.style == Chart::Style::dots || series.style == Chart::Style::fine_dots;
}

/// A dot is a stroke of no length, with round ends.
std::string stroke(Chart::Series const& series)
{
    constexpr std::array widths = {1.6, 1.2, 5.0, 2.2}; // by style
    return fmt::format(R"(fill="none" stroke="{}" stroke-width="{}"{}{})", palette[series.colour % palette.size()],
                       widths[static_cast<int>(series.style)], series.is_dashed ? R"( stroke-dasharray="4 3")" : "",
                       is_dotted(series) ? R"( stroke-linecap="round")" : "");
}

/// Out to round numbers.
Axis y_axis_of(Chart const& chart)
{
    double least = chart.shows_zero ? 0 : INFINITY;
    double most = -least;
    for (Chart::Series const& series : chart.series) {
        for (double const value : series.y) {
            least = std::isfinite(value) ? std::min(least, value) : least;
            most = std::isfinite(value) ? std::max(most, value) : most;
        }
    }
    if (least > most) {
        least = most = 0;
    }
    double const step = most > least ? round_number((most - least) / 5) : std::max(std::abs(most) / 1e6, 1.0);
    least = step * std::floor(least / step);
    return {chart.y_title, least, std::max(step * std::ceil(most / step), chart.shows_zero ? step : least + step)};
}

class Drawing {
  public:
    explicit Drawing(Chart const& chart) : chart_(chart), y_(y_axis_of(chart))
    {
        if (chart.spaces_x_evenly || chart.x.size() < 2) {
            x_ = {chart.x_title, -0.5, static_cast<double>(chart.x.size()) - 0.5};
            for (double const value : chart.x) {
                positions_.push_back(static_cast<double>(positions_.size()));
                x_marks_.push_back({positions_.back(), fmt::format("{:g}", value)});
            }
        } else {
            x_ = {chart.x_title, std::ranges::min(chart.x), std::ranges::max(chart.x)};
            if (x_.least == x_.most) {
                x_ = {chart.x_title, x_.least - 1, x_.most + 1};
            }
            positions_ = chart.x;
            x_marks_ = x_.marks(x_.most < 1e4 ? 8 : 5);
        }
    }

    std::string svg() const
    {
        std::string drawn =
            label(chart_.title, plot_left, 18, R"(font-size="14" font-weight="bold")") + axes() + legend();
        for (Chart::Series const& series : chart_.series) {
            drawn += is_dotted(series) ? dots(series) : line(series);
        }
        return drawn + notes();
    }

  private:
    double x_at(double value) const { return std::lerp(plot_left, plot_right, x_.fraction(value)); }
    double y_at(double value) const { return std::lerp(plot_bottom, plot_top, y_.fraction(value)); }

    std::string axes() const
    {
        std::string drawn;
        for (Axis::Mark const& mark : y_.marks(7)) {
            drawn += fmt::format(R"(<path d="M{} {:.1f}H{}" stroke="{}"/>)", plot_left, y_at(mark.value), plot_right,
                                 mark.value == 0 ? "#666" : "#e2e2e2");
            drawn += label(mark.text, plot_left - 6, y_at(mark.value) + 4, R"(text-anchor="end")");
        }
        for (Axis::Mark const& mark : x_marks_) {
            drawn += fmt::format(R"(<path d="M{:.1f} {}v4" stroke="#666"/>)", x_at(mark.value), plot_bottom);
            drawn += label(mark.text, x_at(mark.value), plot_bottom + 17);
        }
        return drawn + label(x_.title, (plot_left + plot_right) / 2, plot_bottom + 36) +
               label(y_.title, -(plot_top + plot_bottom) / 2, 11,
                     R"svg(text-anchor="middle" transform="rotate(-90)")svg");
    }

    std::string legend() const
    {
        std::string drawn;
        double x = plot_left;
        for (Chart::Series const& series : chart_.series) {
            if (!series.name.empty()) {
                drawn +=
                    fmt::format(R"(<path d="M{} 34{}" {}/>)", x, is_dotted(series) ? "m14 0h0" : "h18", stroke(series));
                drawn += label(series.name, x + 22, 38, "");
                x += 36 + 7 * static_cast<double>(series.name.size());
            }
        }
        return drawn;
    }

    std::string notes() const
    {
        std::string drawn;
        std::vector<std::pair<double, double>> places;
        for (Chart::Note const& note : chart_.notes) {
            double const x = x_at(note.x);
            double const y = y_at(note.y) - 4;
            auto const is_covered = [&](std::pair<double, double> place) {
                return std::abs(place.first - x) < 7 * static_cast<double>(note.text.size()) &&
                       std::abs(place.second - y) < 11;
            };
            if (std::ranges::none_of(places, is_covered)) {
                places.emplace_back(x, y);
                drawn += label(note.text, x, y, fmt::format(R"(text-anchor="middle" fill="{}")", palette[1]));
            }
        }
        return drawn;
    }

    std::string dots(Chart::Series const& series) const
    {
        std::string path;
        for (std::size_t index = 0; index < series.y.size(); ++index) {
            if (std::isfinite(series.y[index])) {
                path += fmt::format("M{:.1f} {:.1f}h0", x_at(positions_[index]), y_at(series.y[index]));
            }
        }
        return fmt::format(R"(<path d="{}" {}/>)", path, stroke(series));
    }

    std::string line(Chart::Series const& series) const
    {
        std::string path;
        std::string points;
        for (std::size_t index = 0; index < series.y.size(); ++index) {
            if (!std::isfinite(series.y[index])) {
                continue;
            }
            double const x = x_at(positions_[index]);
            double const y = y_at(series.y[index]);
            path += fmt::format(
                "{}{:.1f} {:.1f}",
                !path.empty() && (series.bridges_gaps || std::isfinite(series.y[index - 1])) ? 'L' : 'M', x, y);
            points += fmt::format(
                R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.6" fill="{}"><title>{} at {:g}: {:.3g}</title></circle>)", x, y,
                palette[series.colour % palette.size()], escaped(series.name), chart_.x[index], series.y[index]);
        }
        bool const is_marked = series.style == Chart::Style::marked_line && !series.is_dashed;
        return fmt::format(R"(<path d="{}" {}/>{})", path, stroke(series), is_marked ? points : "");
    }

    Chart const& chart_;
    Axis x_;
    Axis y_;
    std::vector<double> positions_; ///< of the points, on the x axis
    std::vector<Axis::Mark> x_marks_;
};

} // namespace

std::string to_svg(std::vector<Chart> const& charts)
{
    std::string svg =
        fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" viewBox="0 0 {0} {1}" )"
                    R"(font-family="sans-serif" font-size="12"><rect width="{0}" height="{1}" fill="white"/>)",
                    chart_width * charts.size(), chart_height);
    for (std::size_t index = 0; index < charts.size(); ++index) {
        svg +=
            fmt::format("\n<g transform=\"translate({})\">{}</g>", chart_width * index, Drawing(charts[index]).svg());
    }
    return svg + "</svg>\n";
}

} // namespace wirespeed::report
