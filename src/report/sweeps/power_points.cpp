#include "core/check.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "io/cells.hpp"
#include "io/data_file.hpp"
#include "report/sweeps/power_report.hpp"
#include "report/sweeps/stored_sweep.hpp"

#include <regex>

namespace wirespeed::report {
namespace {

using Cells = std::vector<std::string>;

/// By the first kind of separator that the line has: commas may be decimal ones, and blanks may precede units.
Cells cells_of(std::string_view line)
{
    line = line.substr(0, line.find_last_not_of(", ") + 1);
    bool const has_digits = line.find_first_of("0123456789") != std::string_view::npos;
    for (std::string_view const separator : {";", "\t", "|", ", ", ","}) {
        if (Cells cells = split_cells(line, separator); cells.size() > 1 && (has_digits || separator != ", ")) {
            return cells;
        }
    }
    std::string const whole = split_cells(line, ";").front(); // without its quotes
    return whole.find(',') != std::string::npos ? cells_of(whole) : split_words(whole);
}

struct Columns {
    std::size_t limit = 0;
    std::size_t throughput = 1;
    std::optional<std::size_t> draw;
    std::optional<std::size_t> flaw;
    std::size_t count = 2;
    bool are_named = false;

    /// A line that names no column of watts is a title, and changes nothing.
    void read_header(Cells const& titles)
    {
        auto const find = [&](char const* pattern, std::vector<std::optional<std::size_t>> const& taken) {
            std::optional<std::size_t> found;
            for (std::size_t index = titles.size(); index-- > 0;) {
                bool const is_free = std::ranges::find(taken, index) == taken.end();
                found = is_free && std::regex_search(lower_case(titles[index].substr(0, 100)), std::regex(pattern))
                            ? index
                            : found;
            }
            return found;
        };
        std::optional<std::size_t> const drawn = find("draw", {});
        std::optional<std::size_t> const watts = find(R"(watt|limit|power|cap|\bw\b)", {drawn});
        std::optional<std::size_t> const named = find("through|frame|fps|perf|image|rate|/s", {drawn, watts});
        std::optional<std::size_t> const other = named ? named : find(".", {drawn, watts});
        if (watts && other) {
            *this = {*watts, *other, drawn, find("flaw", {}), titles.size(), true};
        }
    }
};

double positive_in(std::string const& cell, std::string_view what, double most)
{
    std::optional<Measure> const measure = parse_measure(cell, Digits::decimal);
    static std::regex const more_of_it(R"([-+\d,:].*|\..+|[kKMG]\b.*)"); // "62.5 148", "1.2k"
    if (!measure || measure->value <= 0 || measure->value > most ||
        std::regex_match(measure->unit.substr(0, 40), more_of_it)) {
        refuse("\"{:.40}\" is not {}", cell, what);
    }
    return measure->value;
}

node::PowerPoint point_in(Cells cells, Columns const& columns)
{
    while (cells.size() > columns.count && cells.back().empty()) {
        cells.pop_back();
    }
    if (cells.size() > columns.count) {
        refuse("it has {} cells, not {} (with decimal commas, separate them by semicolons; more columns need a header)",
               cells.size(), columns.count);
    }
    cells.resize(columns.count);
    auto const watts_in = [](std::string const& cell) {
        if (std::string const unit = lower_case(parse_measure(cell, Digits::decimal).value_or(Measure()).unit);
            !unit.empty() && !unit.starts_with('w')) {
            refuse("\"{:.40}\" is not in watts", cell);
        }
        return positive_in(cell, "a card's power in watts", 10'000);
    };
    node::PowerPoint point{watts_in(cells[columns.limit]),
                           positive_in(cells[columns.throughput], "a throughput", 1e30)};
    if (columns.draw && !cells[*columns.draw].empty()) {
        point.draw_w = watts_in(cells[*columns.draw]);
    }
    point.flaw = columns.flaw ? cells[*columns.flaw] : "";
    return point;
}

std::vector<node::PowerPoint> parse_lines(std::string const& text)
{
    std::vector<node::PowerPoint> points;
    Columns columns;
    int doubtful_line = 0;
    for (int number = 1; std::string_view const line : split_lines(text)) {
        Cells const cells = cells_of(trimmed(line.substr(0, line.find(" #"))));
        auto const numbers = std::ranges::count_if(
            cells, [](std::string const& cell) { return parse_measure(cell, Digits::decimal).has_value(); });
        bool const is_comment =
            trimmed(without_comment(line)).empty() || std::ranges::all_of(cells, &std::string::empty);
        // "Run, 7" is a title above a header, but a damaged point below one.
        bool const is_title = numbers == 1 && !columns.are_named && !parse_measure(cells.front(), Digits::decimal);
        if (points.empty() && (numbers == 0 || is_title)) {
            columns.read_header(cells);
            doubtful_line = is_title && !is_comment && cells.size() == 2 ? number : doubtful_line;
        } else if (!is_comment && numbers > 0) {
            points.push_back(in_context(fmt::format("line {}", number), [&] { return point_in(cells, columns); }));
        }
        ++number;
    }
    if (doubtful_line > 0 && !columns.are_named) {
        warn(fmt::format("line {} does not begin with watts, and is taken for a title", doubtful_line));
    }
    // "1,234" or "1.234" beside "987" is a thousand; read as a decimal, it would pass for a very slow point.
    auto const [least, most] = std::ranges::minmax_element(points, {}, &node::PowerPoint::throughput);
    if (!points.empty() && most->throughput > 200 * least->throughput) {
        refuse("the throughput runs from {} to {}: if a number has a thousands separator, take that out",
               least->throughput, most->throughput);
    }
    return points;
}

} // namespace

std::vector<node::PowerPoint> read_power_points(std::filesystem::path const& path)
{
    std::optional<Json> const stored = read_stored_sweep(path);
    return in_context(path.string(), [&] {
        if (!stored) {
            std::vector<node::PowerPoint> points = parse_lines(with_plain_spaces(read_text(path)));
            node::mark_ignored_limits(points);
            for (node::PowerPoint const& point : points) {
                if (!point.flaw.empty()) {
                    warn(fmt::format("the point at {:g} W is left out: {}", point.limit_w, printable(point.flaw)));
                }
            }
            return points;
        }
        std::vector<node::PowerPoint> points;
        try {
            for (Json const& point : stored->at("points")) {
                points.push_back(point_in({point.at("limit_w").dump(), point.at("throughput").dump(),
                                           point.at("draw_w").is_null() ? "" : point.at("draw_w").dump(),
                                           point.at("flaw").is_null() ? "" : point.at("flaw").get<std::string>()},
                                          {0, 1, 2, 3, 4}));
            }
        } catch (Json::exception const& error) {
            refuse("it is not the result of a power sweep: {}", error.what());
        }
        return points;
    });
}

} // namespace wirespeed::report
