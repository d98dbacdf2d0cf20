#include "workflows/validation/page.hpp"

#include "report/page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace wirespeed::validation {
namespace {

using Row = std::vector<std::string>;

Row row_of(std::string name, Figures const& figures, auto const& cell_of)
{
    Row row = {std::move(name)};
    std::ranges::transform(figures.planes, std::back_inserter(row), cell_of);
    return row;
}

void add_checks(report::Page& page, std::vector<Check> const& checks)
{
    std::vector<Row> rows = {{"In percent", "U", "V", "W", "Limit"}};
    std::vector<std::string> missed;
    for (Check const& check : checks) {
        Row& row = rows.emplace_back(Row{check.name});
        for (int plane = 0; plane < plane_count; ++plane) {
            row.push_back(fmt::format("{:.{}f}{}", check.percent[plane], check.most < 1 ? 4 : 1,
                                      check.passes(plane) ? "" : " ✗"));
        }
        row.push_back(fmt::format("{}{}", check.least == -check.most ? "±" : "≤ ", check.most));
        if (!check.passes()) {
            missed.push_back(check.name);
        }
    }
    page.verdict(missed.empty() ? "Every figure is within its limit."
                                : fmt::format("Outside their limits: {}.", fmt::join(missed, "; ")),
                 missed.empty());
    page.table(rows);
}

std::string in_percent(Estimate estimate)
{
    return std::isnan(estimate.error) ? fmt::format("{:.2f}", 100 * estimate.value)
                                      : fmt::format("{:.2f} ± {:.2f}", 100 * estimate.value, 100 * estimate.error);
}

void add_landau(report::Page& page, Figures const& figures)
{
    std::vector<Row> rows = {{"Bias in percent", "U", "V", "W"}};
    auto const add_row = [&](std::string name, auto const& estimate_of) {
        rows.push_back(row_of(std::move(name), figures,
                              [&](PlaneFigures const& plane) { return in_percent(estimate_of(plane)); }));
    };
    auto const scan = [&](report::Chart chart, fmt::format_string<double> row_name, auto const& biases_of) {
        chart.y_title = "% of a track's charge";
        for (int plane = 0; plane < plane_count; ++plane) {
            chart.series.push_back({.name = std::string(plane_names[plane]), .colour = plane});
            for (Estimate const bias : biases_of(figures.planes[plane])) {
                chart.series.back().y.push_back(100 * bias.value);
            }
        }
        for (std::size_t index = 0; index < chart.x.size(); ++index) {
            add_row(fmt::format(row_name, double{chart.x[index]}),
                    [&](PlaneFigures const& plane) { return biases_of(plane)[index]; });
        }
        return chart;
    };
    page.heading("With Landau fluctuations");
    page.paragraph("Straight minimum-ionising tracks whose energy loss fluctuates as a muon's does, at right angles to "
                   "the plane's wires. The bias is all the charge found on the wires that a track crosses, over their "
                   "true charge, less 1. The same tracks at 30 degrees are repeated at each depth, with the same "
                   "noise. The truth is the charge that reaches the wires, so any change with depth would be mistaken "
                   "for electron lifetime. Errors are statistical.");
    page.charts({scan({.title = "Bias against angle",
                       .x_title = "angle to the wire plane (degrees)",
                       .x = {landau_angles.begin(), landau_angles.end()},
                       .spaces_x_evenly = true},
                      "At {:.0f} degrees", [](PlaneFigures const& plane) { return plane.landau_biases; }),
                 scan({.title = "Bias against depth", .x_title = "drift (mm)", .x = figures.planes[0].depth.depths},
                      "At 30 degrees, after {:.0f} mm of drift",
                      [](PlaneFigures const& plane) { return plane.depth.biases; })});
    add_row("Change over the full drift, fitted", [](PlaneFigures const& plane) { return plane.depth.change; });
    page.table(rows);
}

void add_sharpness(report::Page& page, Figures const& figures)
{
    auto const row = [&](std::string name, auto const& pair_of) {
        return row_of(std::move(name), figures, [&](PlaneFigures const& plane) {
            return fmt::format("{:.2f} ({:.2f})", pair_of(plane).found, pair_of(plane).truth);
        });
    };
    page.heading("Sharpness");
    page.paragraph(
        "Widths are standard deviations, for points of 100,000 electrons near the anode. Two tracks count as "
        "separate once the mean charge midway between them has fallen to 80 % of that on them. The truth, "
        "in brackets, has the blur of Wire-Cell's filters.");
    page.table(
        {{"", "U", "V", "W"},
         row("Width in time (ticks)", [](PlaneFigures const& plane) { return plane.bright.width_ticks; }),
         row("Width across wires (pitches)", [](PlaneFigures const& plane) { return plane.bright.width_pitches; }),
         row("Separation in time (mm of drift)", [](PlaneFigures const& plane) { return plane.separation_in_time; }),
         row("Separation across wires (mm)", [](PlaneFigures const& plane) { return plane.separation_across_wires; })});
}

void add_scores(report::Page& page, Figures const& figures)
{
    auto const row = [&](std::string name, double (sim::Tally::*score)() const) {
        return row_of(std::move(name), figures,
                      [&](PlaneFigures const& plane) { return fmt::format("{:.3f}", (plane.mixed.*score)()); });
    };
    page.heading("Whole events");
    page.paragraph(
        "The figures of wirespeed score, on a mixture of cosmic rays, showers, neutrinos and small deposits.");
    page.table({{"", "U", "V", "W"},
                row("Efficiency", &sim::Tally::efficiency),
                row("Purity", &sim::Tally::purity),
                row("Bias", &sim::Tally::bias),
                row("Error", &sim::Tally::error)});
}

} // namespace

std::vector<report::Chart> angle_charts(Figures const& figures)
{
    auto const chart = [&](std::string title, std::string y_title, double AngleFigures::*figure) {
        report::Chart made{.title = std::move(title),
                           .x_title = "angle to the wire plane (degrees)",
                           .y_title = std::move(y_title),
                           .x = {scanned_angles.begin(), scanned_angles.end()},
                           .spaces_x_evenly = true};
        for (int plane = 0; plane < plane_count; ++plane) {
            made.series.push_back({.name = std::string(plane_names[plane]), .colour = plane});
            for (AngleFigures const& angle : figures.planes[plane].angles) {
                made.series.back().y.push_back(100 * angle.*figure);
            }
        }
        return made;
    };
    return {chart("Bias", "% of a wire's charge", &AngleFigures::bias),
            chart("Resolution", "% of a wire's charge", &AngleFigures::resolution),
            chart("Inefficiency", "% of wires", &AngleFigures::inefficiency)};
}

std::string to_html(Figures const& figures)
{
    report::Page page("Wirespeed validation");
    page.paragraph(figures.subject);
    add_checks(page, figures.checks());
    page.heading("Against track angle");
    page.paragraph("Straight tracks of a metre, with 5000 electrons in each mm, at right angles to the plane's wires. "
                   "At 0 degrees a track reaches all its wires at once, and at 90 it points along the drift. On each "
                   "wire that it crosses, r is the charge found over the true charge, less 1. The bias is the median "
                   "of r, so lost charge is negative; the resolution is half the distance between its 16th and 84th "
                   "percentiles; the inefficiency is the share of wires on which nothing is found.");
    page.charts(angle_charts(figures));
    add_landau(page, figures);
    add_sharpness(page, figures);
    add_scores(page, figures);
    return page.html();
}

} // namespace wirespeed::validation
