#include "workflows/inspection/page.hpp"

#include "core/installation.hpp"
#include "core/text.hpp"
#include "report/page.hpp"
#include "workflows/inspection/figures.hpp"
#include "workflows/inspection/waveform.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace wirespeed::inspection {
namespace {

using report::Page;
using Row = std::vector<std::string>;

constexpr std::size_t most_open_rows = 18;    ///< of a table; the rest are folded away
constexpr std::size_t most_drawn_anodes = 12; ///< each takes up to half a megabyte

std::string figure_text(double value, int decimals)
{
    return std::isnan(value) ? "–" : fmt::format("{:.{}f}", value, decimals);
}

void add_table(Page& page, Row const& head, std::span<Row const> rows)
{
    auto const table = [&](std::span<Row const> part) {
        std::vector<Row> all = {head};
        all.insert(all.end(), part.begin(), part.end());
        page.table(all);
    };
    table(rows.first(std::min(rows.size(), most_open_rows)));
    if (rows.size() > most_open_rows) {
        page.fold(counted(rows.size() - most_open_rows, "more row"), false,
                  [&] { table(rows.subspan(most_open_rows)); });
    }
}

/// "dead", or "garbled in 2 of 10 frames, saturated".
std::string reasons_text(ChannelSurvey const& own)
{
    std::vector<std::string> parts;
    parts.reserve(own.frames_by_reason.size());
    for (auto const& [name, frames] : own.frames_by_reason) {
        parts.push_back(frames < own.frames ? fmt::format("{} in {} of {} frames", name, frames, own.frames)
                                            : std::string(name));
    }
    return fmt::format("{}", fmt::join(parts, ", "));
}

/// Consecutive channels with the same faults, as a broken board gives.
struct FaultyRun {
    int anode;
    int plane;
    std::span<ChannelSurvey const> channels;

    /// The worst are least.
    auto rank() const
    {
        return std::tuple(!channels[0].is_mostly_bad(), !channels[0].is_faulty(), -std::ssize(channels));
    }

    Row row() const
    {
        auto const middle = [&](auto const& figure) {
            std::vector<double> values;
            for (ChannelSurvey const& own : channels) {
                if (double const value = std::invoke(figure, own); !std::isnan(value)) {
                    values.push_back(value);
                }
            }
            return median(values);
        };
        return {channels.size() > 1 ? fmt::format("{}–{}", channels.front().channel, channels.back().channel)
                                    : std::to_string(channels[0].channel),
                std::to_string(anode),
                std::string(plane_names[plane]),
                reasons_text(channels[0]),
                figure_text(middle(&ChannelSurvey::pedestal), 1),
                figure_text(middle(&ChannelSurvey::rms), 2),
                figure_text(middle(&ChannelSurvey::expected_rms), 2),
                channels[0].is_mostly_bad() ? "yes" : "no"};
    }
};

std::vector<FaultyRun> faulty_runs(Survey const& survey)
{
    auto const differs = [](ChannelSurvey const& own, ChannelSurvey const& next) {
        return next.channel != own.channel + 1 || next.frames != own.frames ||
               next.frames_by_reason != own.frames_by_reason || next.is_mostly_bad() != own.is_mostly_bad();
    };
    std::vector<FaultyRun> runs;
    for (auto const& [ident, planes] : survey.anodes()) {
        for (int plane = 0; plane < plane_count; ++plane) {
            for (std::span rest(planes[plane].channels); !rest.empty();) {
                auto const count =
                    std::min(std::ranges::adjacent_find(rest, differs) - rest.begin() + 1, std::ssize(rest));
                if (!rest[0].frames_by_reason.empty()) {
                    runs.push_back({ident, plane, rest.first(count)});
                }
                rest = rest.subspan(count);
            }
        }
    }
    std::ranges::stable_sort(runs, {}, &FaultyRun::rank);
    return runs;
}

void add_faults(Page& page, Survey const& survey)
{
    std::vector<Row> rows;
    std::map<std::string_view, std::size_t> channels_by_reason;
    for (FaultyRun const& run : faulty_runs(survey)) {
        rows.push_back(run.row());
        for (auto const& [name, frames] : run.channels[0].frames_by_reason) {
            channels_by_reason[name] += run.channels.size();
        }
    }
    page.heading("Faulty channels");
    if (rows.empty()) {
        page.paragraph("None were found.");
    } else {
        std::vector<Page::Item> items;
        for (auto const& [name, meaning] : reasons) {
            if (channels_by_reason.contains(name)) {
                items.push_back({fmt::format("{} {}.", channels_by_reason[name], name), std::string(meaning)});
            }
        }
        page.list(items);
        add_table(page,
                  {"Channel", "Anode", "Plane", "Reason", "Pedestal", "RMS", "Expected RMS", "Bad in most frames"},
                  rows);
        page.paragraph("The figures are in ADC counts. A range of channels has its medians.");
    }
    if (int const listed = survey.counts().listed; listed > 0) {
        page.paragraph(fmt::format("The description lists {} as bad already. Those are drawn below, but not judged.",
                                   counted(listed, "channel")));
    }
}

void add_warnings(Page& page, Survey const& survey)
{
    std::vector<Row> rows;
    for (auto const& [warning, frames] : survey.warnings()) {
        rows.push_back({warning, std::to_string(frames)});
    }
    if (!rows.empty()) {
        page.heading("Warnings of the chain");
        add_table(page, {"Why the charge may be wrong", "Frames"}, rows);
    }
}

void add_overview_charts(Page& page, Survey const& survey)
{
    std::vector<report::Chart> charts = {{"Median noise", "anode", "RMS (electrons)"},
                                         {"Faulty channels", "anode", "channels"},
                                         {"Correlation of neighbours", "anode", "correlation coefficient"}};
    for (report::Chart& chart : charts) {
        chart.spaces_x_evenly = survey.anodes().size() <= most_drawn_anodes;
        for (int plane = 0; plane < plane_count; ++plane) {
            chart.series.push_back({.name = std::string(plane_names[plane]), .colour = plane});
        }
    }
    for (auto const& [ident, planes] : survey.anodes()) {
        for (report::Chart& chart : charts) {
            chart.x.push_back(ident);
        }
        for (int plane = 0; plane < plane_count; ++plane) {
            Counts counts;
            counts.add(planes[plane]);
            charts[0].series[plane].y.push_back(planes[plane].noise_electrons());
            charts[1].series[plane].y.push_back(counts.faulty);
            charts[2].series[plane].y.push_back(planes[plane].correlation.between_neighbours());
        }
    }
    page.charts(charts);
}

void add_planes(Page& page, Survey const& survey)
{
    std::vector<Row> rows;
    for (auto const& [ident, planes] : survey.anodes()) {
        for (int index = 0; PlaneSurvey const& plane : planes) {
            Counts counts;
            counts.add(plane);
            std::vector<std::string> lines;
            for (Line const& line : plane.lines()) {
                lines.push_back(fmt::format("{:.1f} ({:.2g})", line.khz, line.amplitude));
            }
            rows.push_back(
                {fmt::format("anode {}, {}", ident, plane_names[index++]),
                 std::to_string(counts.read) + (counts.missing > 0 ? fmt::format(" of {}", plane.channels.size()) : ""),
                 std::to_string(counts.faulty), figure_text(plane.median_of(&ChannelSurvey::pedestal), 1),
                 figure_text(plane.median_of(&ChannelSurvey::rms), 2),
                 figure_text(plane.median_of(&ChannelSurvey::expected_rms), 2), figure_text(plane.noise_electrons(), 0),
                 figure_text(plane.correlation.between_neighbours(), 2),
                 lines.empty() ? "–" : fmt::format("{}", fmt::join(lines, ", "))});
        }
    }
    page.heading("Planes");
    page.paragraph("Pedestal and noise (RMS) are medians over the sound channels, in ADC counts. They are measured "
                   "before any noise is removed, and leave out signal and masked samples. A line is a steady wave: the "
                   "table gives its frequency, and its amplitude in counts.");
    if (survey.anodes().size() > 2) {
        add_overview_charts(page, survey);
    }
    add_table(page,
              {"Plane", "Channels", "Faulty", "Pedestal", "RMS", "Expected RMS", "RMS (electrons)",
               "Correlation of neighbours", "Lines (kHz)"},
              rows);
}

void draw_anode(Page& page, PerPlane<PlaneSurvey> const& planes)
{
    auto const of_each_plane = [&](auto const& draw) {
        std::vector<decltype(draw(planes[0], ""))> drawn;
        for (int plane = 0; plane < plane_count; ++plane) {
            if (planes[plane].spectrum) {
                drawn.push_back(draw(planes[plane], plane_names[plane]));
            }
        }
        return drawn;
    };
    for (auto* const chart : {&pedestal_chart, &noise_chart, &length_chart, &spectrum_chart}) {
        page.charts(of_each_plane(chart));
    }
    page.heat_figures(of_each_plane(correlation_figure));
}

void add_anodes(Page& page, Survey const& survey)
{
    std::map<int, Counts> counts;
    std::vector<int> drawn;
    for (auto const& [ident, planes] : survey.anodes()) {
        for (PlaneSurvey const& plane : planes) {
            counts[ident].add(plane);
        }
        drawn.push_back(ident);
    }
    std::ranges::stable_sort(drawn, std::greater(), [&](int ident) { return counts[ident].faulty; });
    drawn.resize(std::min(drawn.size(), most_drawn_anodes));
    int const worst = drawn.front();
    std::ranges::sort(drawn);

    page.heading("Anodes");
    page.paragraph("Noise beyond three times its plane's median is drawn at that height. In the correlation, a square "
                   "on the diagonal is a group of channels that pick up the same noise, such as a front-end board.");
    if (drawn.size() < counts.size()) {
        page.paragraph(fmt::format("These are the {} of {} anodes with the most faults. For another, give --anode.",
                                   drawn.size(), counts.size()));
    }
    for (int const ident : drawn) {
        page.fold(fmt::format("Anode {}: {}", ident, counted(counts[ident].faulty, "faulty channel")), ident == worst,
                  [&] { draw_anode(page, survey.anodes().at(ident)); });
    }
}

} // namespace

std::string page_html(InspectJob const& job, Survey const& survey, Conclusions const& found,
                      std::string const& description)
{
    Page page(fmt::format("Channels and noise of {}", survey.description().name));
    page.verdict(found.verdict, found.is_good);
    std::vector<std::string> const inputs(job.inputs.begin(), job.inputs.end());
    page.paragraph(fmt::format("{} of {} from {}, judged by Wirespeed {} with the preset {}.",
                               counted(survey.frames(), "frame"), counted(survey.anodes().size(), "anode"),
                               abridged(fmt::format("{}", fmt::join(inputs, ", "))), version(), job.options.preset));
    add_faults(page, survey);
    add_warnings(page, survey);
    add_planes(page, survey);
    add_anodes(page, survey);
    page.heading("Description");
    page.paragraph(fmt::format("To process with what was found, give --detector {}.", job.description.string()));
    page.code(description);
    return page.html();
}

} // namespace wirespeed::inspection
