#include "workflows/inspection/figures.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace wirespeed::inspection {
namespace {

using report::Chart;
using Figure = std::function<double(ChannelSurvey const&)>;

/// A dot for each channel that was read, coloured by its state.
void add_dots(Chart& chart, PlaneSurvey const& plane, Figure const& x, Figure const& y)
{
    std::array<Chart::Series, 3> states = {{{.name = "sound", .colour = 0, .style = Chart::Style::fine_dots},
                                            {.name = "faulty", .colour = 1, .style = Chart::Style::dots},
                                            {.name = "listed", .colour = 3, .style = Chart::Style::dots}}};
    for (ChannelSurvey const& own : plane.channels) {
        if (own.frames > 0) {
            chart.x.push_back(x(own));
            std::ranges::for_each(states, [](Chart::Series& series) { series.y.push_back(NAN); });
            states[own.is_listed ? 2 : (own.is_faulty() ? 1 : 0)].y.back() = y(own);
        }
    }
    std::ranges::copy_if(states, std::back_inserter(chart.series), [](Chart::Series const& series) {
        return std::ranges::any_of(series.y, [](double value) { return !std::isnan(value); });
    });
}

/// Noise against `x`, beside what the description expects. A very noisy channel would flatten the rest, so it is cut.
/// \param expected  further points of the expected line, by x
void add_noise(Chart& chart, PlaneSurvey const& plane, Figure const& x, Figure const& unit_of,
               std::map<double, double> expected = {})
{
    double const ceiling = 3 * plane.median_of([&](ChannelSurvey const& own) { return own.rms() / unit_of(own); });
    add_dots(chart, plane, x, [&](ChannelSurvey const& own) {
        return ceiling > 0 ? std::min(own.rms() / unit_of(own), ceiling) : own.rms() / unit_of(own);
    });
    for (ChannelSurvey const& own : plane.channels) {
        if (own.frames > 0 && !std::isnan(own.expected_rms)) {
            expected.emplace(x(own), own.expected_rms / unit_of(own));
        }
    }
    if (!expected.empty()) {
        chart.series.push_back(
            {"expected", std::vector<double>(chart.x.size(), NAN), 2, false, false, Chart::Style::line});
        for (auto const& [place, rms] : expected) {
            chart.x.push_back(place);
            chart.series.back().y.push_back(rms);
        }
    }
}

} // namespace

Chart pedestal_chart(PlaneSurvey const& plane, std::string_view name)
{
    Chart chart{fmt::format("{}: pedestal", name), "channel", "ADC counts"};
    chart.shows_zero = false;
    add_dots(chart, plane, &ChannelSurvey::channel, &ChannelSurvey::pedestal);
    return chart;
}

Chart noise_chart(PlaneSurvey const& plane, std::string_view name)
{
    Chart chart{fmt::format("{}: noise", name), "channel", "RMS (ADC counts)"};
    add_noise(chart, plane, &ChannelSurvey::channel, [](ChannelSurvey const&) { return 1.0; });
    return chart;
}

Chart length_chart(PlaneSurvey const& plane, std::string_view name)
{
    Chart chart{fmt::format("{}: noise against wire length", name), "wire length (m)", "RMS (electrons)"};
    auto const metres = [](ChannelSurvey const& own) { return own.length_mm / 1000; };
    add_noise(chart, plane, metres, &ChannelSurvey::counts_per_electron,
              plane.bare_electrons ? std::map{std::pair(0.0, *plane.bare_electrons)} : std::map<double, double>());
    chart.x.insert(chart.x.end(), {0, 1.05 * plane.longest_mm() / 1000}); // the ends of the axis
    return chart;
}

Chart spectrum_chart(PlaneSurvey const& plane, std::string_view name)
{
    Chart chart{fmt::format("{}: mean spectrum", name), "frequency (kHz)", "ADC counts / √kHz"};
    MeanSpectrum const& spectrum = plane.spectrum.value();
    Chart::Series series{.style = Chart::Style::line};
    for (double const density : spectrum.density()) {
        chart.x.push_back(static_cast<double>(chart.x.size()) * spectrum.bin_khz());
        series.y.push_back(std::sqrt(density));
    }
    for (Line const& line : spectrum.lines()) {
        chart.notes.push_back(
            {line.khz, series.y[std::lround(line.khz / spectrum.bin_khz())], fmt::format("{:.1f}", line.khz)});
    }
    chart.series = {std::move(series)};
    return chart;
}

report::HeatFigure correlation_figure(PlaneSurvey const& plane, std::string_view name)
{
    Correlation const& correlation = plane.correlation;
    Matrix<float> const matrix = correlation.matrix();
    int const width = correlation.channels_per_bin();
    double const first = correlation.first_channel() - 0.5;
    report::Axis const axis{"channel", first, first + static_cast<double>(matrix.rows()) * width};
    return {.x = axis,
            .rows = {axis},
            .columns = {{.title = fmt::format("{}: correlation", name),
                         .subtitle = width > 1 ? fmt::format("in bins of {} channels", width) : "",
                         .unit = "correlation coefficient",
                         .is_signed = true,
                         .limit = 1,
                         .panels = {matrix}}},
            .panel_width = Correlation::most_bins,
            .panel_height = Correlation::most_bins};
}

} // namespace wirespeed::inspection
