#include "report/time_chart.hpp"

#include "core/check.hpp"
#include "core/installation.hpp"
#include "io/data_file.hpp"
#include "report/json.hpp"

#include <cmath>

namespace wirespeed::report {
namespace {

constexpr std::size_t most_points = 200'000; // each takes up to 19 bytes

/// As JSON in which no "</script>" or "<!--" can stand.
std::string script_string(std::string const& text)
{
    std::string safe;
    for (char const letter : to_text(Json(text))) {
        safe += letter == '<' ? std::string("\\u003c") : std::string(1, letter);
    }
    return safe;
}

void append_line(std::string& json, TimeChart::Line const& line, std::size_t points)
{
    json += fmt::format(R"({{"name":{},"colour":{},"dashed":{},"points":[)", script_string(line.name), line.colour,
                        line.is_dashed);
    char const* separator = "";
    for (node::Series::Point const& point : line.series->outline(points)) {
        json += fmt::format("{}[{:.7g},{}]", std::exchange(separator, ","), point.time_s,
                            std::isfinite(point.value) ? fmt::format("{:.6g}", point.value) : "null");
    }
    json += "]}";
}

} // namespace

std::string to_html(std::vector<TimeChart> const& charts, double elapsed_s)
{
    std::size_t lines = 1;
    for (TimeChart const& chart : charts) {
        lines += chart.lines.size();
    }
    std::string json = fmt::format(R"({{"elapsed":{},"charts":[)", std::max(elapsed_s, 1e-6));
    for (TimeChart const& chart : charts) {
        json += fmt::format(R"({}{{"title":{},"unit":{},"lines":[)", &chart == charts.data() ? "" : ",",
                            script_string(chart.title), script_string(chart.unit));
        for (TimeChart::Line const& line : chart.lines) {
            json += &line == chart.lines.data() ? "" : ",";
            append_line(json, line, most_points / lines);
        }
        json += "]}";
    }
    std::filesystem::path const script = share_folder() / "time_chart.js";
    return fmt::format("<div id=\"time-charts\"><noscript>The charts need JavaScript.</noscript></div>\n"
                       "<script id=\"time-data\" type=\"application/json\">{}]}}</script>\n<script>\n{}</script>\n",
                       json, in_context(script.string(), [&] { return read_text(script); }));
}

} // namespace wirespeed::report
