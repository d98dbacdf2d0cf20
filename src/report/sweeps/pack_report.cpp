#include "report/sweeps/pack_report.hpp"

#include "core/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace wirespeed::report {
namespace {

Json describe(node::PackPoint const& point)
{
    return {{"copies_per_gpu", point.copies},
            {"elapsed_s", point.elapsed_s},
            {"jobs_per_hour", 3600 * point.jobs_per_s},
            {"frames_per_second", or_null(point.frames_per_s)},
            {"gpu_memory_peak_mib", or_null(point.gpu_memory_mib)},
            {"host_memory_peak_mib", or_null(point.host_memory_mib)},
            {"utilization_mean_percent", or_null(point.utilization_percent)},
            {"power_mean_w", or_null(point.power_w)},
            {"energy_per_job_j", or_null(point.joules_per_job)},
            {"temperature_peak_c", or_null(point.temperature_c)},
            {"disturbances", point.disturbances}};
}

Json describe(node::PackSeries const& series, std::optional<double> cpu_s)
{
    node::PackPoint const& best = series.recommended();
    auto const gpus = static_cast<double>(series.gpus.size());
    Json json = {{"gpus", Json::array()},
                 {"recommended_copies_per_gpu", best.copies},
                 {"gain", best.jobs_per_s / series.points.front().jobs_per_s},
                 {"memory_margin_mib", or_null(series.margin_mib())},
                 {"serial_share", or_null(series.serial_share())},
                 {"cores_replaced_per_gpu", cpu_s && gpus > 0 ? Json(*cpu_s * best.jobs_per_s / gpus) : Json()},
                 {"ending", series.ending}};
    for (node::GpuInfo const& gpu : series.gpus) {
        json["gpus"].push_back({{"uuid", gpu.uuid}, {"name", gpu.name}, {"numa_node", or_null(gpu.numa_node)}});
    }
    for (node::PackPoint const& point : series.points) {
        json["points"].push_back(describe(point));
    }
    return json;
}

/// NaN for null.
double number_at(Json const& object, char const* key)
{
    return object.at(key).is_null() ? NAN : object.at(key).get<double>();
}

std::string name_of(Json const& series)
{
    return series.at("gpus").empty() ? "no GPU" : counted(series.at("gpus").size(), "GPU");
}

std::string advice_on(Json const& series)
{
    int const copies = series.at("recommended_copies_per_gpu");
    std::string text = fmt::format("With {}, run {} {}", name_of(series), counted(copies, "job"),
                                   series.at("gpus").empty() ? "at a time" : "on each card");
    text +=
        copies > 1 ? fmt::format(": that gives {:.2f} times the throughput of one.", number_at(series, "gain")) : ".";
    if (double const margin = number_at(series, "memory_margin_mib"); !std::isnan(margin)) {
        text += fmt::format(" It leaves a margin of {:.0f} MiB on a card.", margin);
    }
    if (number_at(series, "serial_share") > 1) {
        text += " Jobs that share take longer than one after another.";
    }
    if (double const cores = number_at(series, "cores_replaced_per_gpu"); !std::isnan(cores)) {
        text += fmt::format(" One GPU, with the cores that feed it, does the work of {} cores.", rounded(cores));
    }
    return text;
}

/// One line for each series.
Chart chart_of(Json const& figures, std::string title, std::string y_title, char const* key)
{
    Chart chart{.title = std::move(title), .x_title = "jobs on each GPU", .y_title = std::move(y_title)};
    for (Json const& series : figures.at("series")) {
        Chart::Series& line = chart.series.emplace_back(
            Chart::Series{.name = name_of(series), .colour = static_cast<int>(chart.series.size())});
        for (Json const& point : series.at("points")) {
            line.y.push_back(number_at(point, key));
        }
        while (chart.x.size() < line.y.size()) {
            chart.x.push_back(static_cast<double>(chart.x.size() + 1));
        }
    }
    chart.spaces_x_evenly = chart.x.size() <= 16;
    return chart;
}

Chart throughput_with_fits(Json const& figures)
{
    Chart chart = chart_of(figures, "Throughput, with Amdahl's law dashed", "jobs an hour", "jobs_per_hour");
    for (int colour = 0; Json const& series : figures.at("series")) {
        Chart::Series fit{.colour = colour++, .is_dashed = true};
        for (double const copies : chart.x) {
            fit.y.push_back(number_at(series.at("points").at(0), "jobs_per_hour") * copies /
                            (1 + number_at(series, "serial_share") * (copies - 1)));
        }
        chart.series.push_back(std::move(fit));
    }
    return chart;
}

void add_series(Page& page, Json const& series)
{
    page.heading("With " + name_of(series));
    double const serial = number_at(series, "serial_share");
    page.paragraph(fmt::format(
        "The sweep ended because {}.{}", series.at("ending").get<std::string>(),
        std::isnan(serial)
            ? ""
            : fmt::format(" By Amdahl's law, each further job adds {:.0f} % of the time that one takes alone.",
                          100 * serial)));
    std::vector<std::vector<std::string>> rows = {{"Jobs on each GPU", "Elapsed (s)", "Jobs an hour", "Frames a second",
                                                   "GPU memory (MiB)", "Host memory (MiB)", "Busy (%)", "Power (W)",
                                                   "Energy a job (J)", "Peak (°C)"}};
    std::vector<Page::Item> flags;
    for (Json const& point : series.at("points")) {
        std::vector<std::string> const disturbances = point.at("disturbances");
        std::string const copies = point.at("copies_per_gpu").dump();
        rows.push_back({copies + (disturbances.empty() ? "" : " (disturbed)")});
        for (char const* const key :
             {"elapsed_s", "jobs_per_hour", "frames_per_second", "gpu_memory_peak_mib", "host_memory_peak_mib",
              "utilization_mean_percent", "power_mean_w", "energy_per_job_j", "temperature_peak_c"}) {
            rows.back().push_back(point.at(key).is_null() ? "–" : rounded(number_at(point, key)));
        }
        if (!disturbances.empty()) {
            flags.push_back(
                {fmt::format("With {} on each:", copies), fmt::format("{}.", fmt::join(disturbances, "; "))});
        }
    }
    page.table(rows);
    page.list(flags);
}

} // namespace

Json figures_of(node::PackResult const& result)
{
    Json json = {
        {"format", pack_format}, {"version", 1}, {"command", result.command}, {"one_core_s", or_null(result.cpu_s)}};
    std::vector<std::pair<double, double>> times; // of one job on each GPU
    for (node::PackSeries const& series : result.series) {
        json["series"].push_back(describe(series, result.cpu_s));
        times.emplace_back(std::max<std::size_t>(series.gpus.size(), 1), series.points.front().elapsed_s);
    }
    json["serial_share_among_gpus"] = or_null(node::fit_serial_share(times));
    json["recommended_copies_per_gpu"] = result.series.back().recommended().copies;
    return json;
}

std::string pack_advice(Json const& figures)
{
    std::vector<std::string> lines;
    for (Json const& series : figures.at("series")) {
        lines.push_back(
            fmt::format("{} The sweep ended because {}.", advice_on(series), series.at("ending").get<std::string>()));
    }
    return fmt::format("{}", fmt::join(lines, "\n"));
}

void add_pack(Page& page, Json const& figures)
{
    Json const& all = figures.at("series");
    bool const is_clean = std::ranges::all_of(all.at(all.size() - 1).at("points"),
                                              [](Json const& point) { return point.at("disturbances").empty(); });
    page.verdict(advice_on(all.back()) + (is_clean ? "" : " Some points were disturbed."), is_clean);
    page.paragraph("Command: " + abridged(figures.at("command").get<std::string>()));
    if (double const serial = number_at(figures, "serial_share_among_gpus"); !std::isnan(serial)) {
        page.paragraph(fmt::format("Among the GPUs, with one job on each, Amdahl's serial share is {:.3f}.", serial));
    }
    if (figures.at("one_core_s").is_null()) {
        page.paragraph("To see how many cores a GPU replaces, give pack --measure-cpu or --cpu-seconds.");
    }
    page.charts({throughput_with_fits(figures), chart_of(figures, "Elapsed time", "s", "elapsed_s"),
                 chart_of(figures, "Energy for each job", "J", "energy_per_job_j")});
    page.charts({chart_of(figures, "Memory on a card", "MiB", "gpu_memory_peak_mib"),
                 chart_of(figures, "Power of a card", "W", "power_mean_w"),
                 chart_of(figures, "Temperature", "°C", "temperature_peak_c")});
    for (Json const& series : all) {
        add_series(page, series);
    }
}

} // namespace wirespeed::report
