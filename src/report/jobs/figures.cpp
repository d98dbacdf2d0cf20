#include "report/jobs/figures.hpp"

#include "core/text.hpp"
#include "report/jobs/findings.hpp"
#include "report/jobs/nodes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace wirespeed::report {
namespace {

using node::Quantity;

std::optional<double> ratio(std::optional<double> top, std::optional<double> bottom)
{
    return top && bottom > 0 ? std::optional(*top / *bottom) : std::nullopt;
}

void put(Json& json, std::string const& key, std::string const& remark_key, node::Reading const& reading)
{
    json[key] = or_null(reading.value);
    json[remark_key] = or_null(reading.remark);
}

Json describe(node::Run const& run, node::GpuHistory const& gpu)
{
    node::GpuInfo const& info = gpu.info;
    Json json = {{"index", info.index},
                 {"uuid", or_null(info.uuid)},
                 {"name", or_null(info.name)},
                 {"utilization_mean_percent", or_null(gpu[Quantity::utilization].mean())},
                 {"utilization_peak_percent", or_null(gpu[Quantity::utilization].peak())},
                 {"memory_total_mib", or_null(info.memory_total_mib)},
                 {"memory_peak_mib", or_null(gpu[Quantity::memory_used].peak())},
                 {"memory_reserved_mib", or_null(gpu[Quantity::memory_reserved].peak())},
                 {"memory_others_mib", or_null(gpu.neighbours_mib())},
                 {"memory_free_least_mib", or_null(gpu[Quantity::memory_free].least())}};
    put(json, "job_memory_peak_mib", "job_memory_remark", gpu.job_memory());
    json.update({{"power_mean_w", or_null(gpu[Quantity::power].mean())},
                 {"power_peak_w", or_null(gpu[Quantity::power].peak())},
                 {"power_method", or_null(info.power_method)},
                 {"temperature_peak_c", or_null(gpu[Quantity::temperature].peak())},
                 {"core_clock_mean_mhz", or_null(gpu[Quantity::core_clock].mean())},
                 {"pcie_sent_mean_mib_s", or_null(gpu[Quantity::pcie_sent].mean())},
                 {"pcie_received_mean_mib_s", or_null(gpu[Quantity::pcie_received].mean())},
                 {"shared", gpu.is_shared()},
                 {"used", run.uses(gpu)},
                 {"gap_s", gpu.gap_s()},
                 {"clock_leaps", gpu.clock_leaps()},
                 {"impossible_values", gpu.impossible_values()},
                 {"unexplained_counter_steps", gpu.unexplained_counter_steps()}});
    std::optional<node::Fit> const fit = gpu.fit();
    json["jobs_that_fit"] = fit ? Json(fit->jobs()) : Json();
    json["fit_margin_mib"] = fit ? Json(fit->margin_mib()) : Json();
    json["missing"] = Json::object();
    for (auto const& [quantity, name] : node::quantities) {
        if (std::string const reason = gpu.why_missing(quantity); !reason.empty()) {
            json["missing"][std::string(name)] = reason;
        }
    }
    return json;
}

Json describe_stages(node::Run const& run)
{
    Json list = Json::array();
    for (node::Stage const& stage : run.stages()) {
        if (list.size() == listed_stages) {
            break;
        }
        list.push_back({{"name", stage.name},
                        {"calls", stage.calls},
                        {"host_s", or_null(stage.host_s)},
                        {"gpu_s", or_null(stage.gpu_s)},
                        {"bytes", stage.bytes},
                        {"estimated", stage.is_estimated}});
        put(list.back(), "energy_j", "energy_remark", run.energy_of(stage));
    }
    return list;
}

Json describe(node::Run const& run)
{
    Json json = {{"name", run.start.name},
                 {"source", run.source},
                 {"command", or_null(run.start.command)},
                 {"host", or_null(run.start.host)},
                 {"elapsed_s", run.elapsed_s},
                 {"exit_status", run.ending && run.ending->status ? Json(run.ending->status->code) : Json()},
                 {"frames", run.frames() ? Json(static_cast<std::int64_t>(*run.frames())) : Json()},
                 {"frames_per_second", or_null(ratio(run.frames(), run.elapsed_s))}};
    put(json, "energy_j", "energy_remark", run.energy());
    json.update({{"energy_per_frame_j", or_null(energy_per_frame(run))},
                 {"bytes_to_gpu", or_null(run.bytes_to_gpu)},
                 {"bytes_from_gpu", or_null(run.bytes_from_gpu)},
                 {"cpu_s", run.host ? Json(run.host->cpu_s) : Json()},
                 {"host_memory_peak_mib", or_null(run.host_memory_mib.peak())},
                 {"read_mib", run.host ? or_null(run.host->read_mib) : Json()},
                 {"written_mib", run.host ? or_null(run.host->written_mib) : Json()},
                 {"monitor_cpu_percent", or_null(monitor_overhead(run))},
                 {"bad_samples", run.bad_samples},
                 {"breaks", run.breaks},
                 {"notes", run.notes},
                 {"stages", describe_stages(run)}});
    return json;
}

/// Gathers the parts of a line that have a value.
struct Phrases {
    std::vector<std::string> parts;

    void add(std::optional<double> value, fmt::format_string<double> words)
    {
        if (value) {
            parts.push_back(fmt::format(words, double(*value)));
        }
    }

    std::string joined() const { return parts.empty() ? "no readings" : fmt::format("{}", fmt::join(parts, ", ")); }
};

std::string summary_of(node::GpuHistory const& gpu)
{
    Phrases phrases;
    phrases.add(gpu[Quantity::utilization].mean(), "{:.0f} % busy");
    phrases.add(gpu[Quantity::memory_used].peak(), "{:.0f} MiB at most");
    phrases.add(gpu[Quantity::memory_ours].peak(), "{:.0f} MiB the job's");
    phrases.add(gpu[Quantity::power].mean(), "{:.0f} W");
    phrases.add(gpu[Quantity::temperature].peak(), "up to {:.0f} °C");
    if (std::string const reason = gpu.why_missing(Quantity::memory_ours);
        reason.starts_with("it cannot be attributed")) {
        phrases.parts.emplace_back("all for the whole card: memory cannot be attributed to the job");
    }
    return fmt::format("{}{}: {}", label_of(gpu.info), gpu.info.uuid.empty() ? "" : " (" + gpu.info.uuid + ")",
                       phrases.joined());
}

} // namespace

Json figures_of(std::span<node::Run const> runs)
{
    Verdict const verdict = verdict_of(runs);
    Json json = {{"verdict", verdict.text},
                 {"good", verdict.is_good},
                 {"findings", Json::array()},
                 {"gpus", Json::array()},
                 {"runs", Json::array()}};
    for (std::size_t index = 0; index < runs.size(); ++index) {
        for (Finding const& finding : findings_of(runs[index])) {
            json["findings"].push_back({{"run", index},
                                        {"kind", finding.kind},
                                        {"warning", finding.is_warning},
                                        {"headline", finding.headline},
                                        {"evidence", finding.evidence}});
        }
        for (node::GpuHistory const& gpu : runs[index].gpus) {
            json["gpus"].emplace_back(Json{{"run", index}}).update(describe(runs[index], gpu));
        }
        json["runs"].push_back(describe(runs[index]));
    }
    for (Finding const& finding : node_findings(runs)) {
        json["findings"].push_back({{"run", nullptr},
                                    {"kind", finding.kind},
                                    {"warning", finding.is_warning},
                                    {"headline", finding.headline},
                                    {"evidence", finding.evidence}});
    }
    return json;
}

std::string summary_of(node::Run const& run)
{
    Phrases job{{in_time_units(run.elapsed_s)}};
    if (run.ending && run.ending->status) {
        job.parts.push_back(run.ending->status->describe());
    }
    job.add(run.host ? ratio(run.host->cpu_s, run.elapsed_s) : std::nullopt, "{:.2f} cores");
    job.add(run.host_memory_mib.peak(), "{:.0f} MiB");
    if (auto const frames = run.frames()) {
        job.parts.push_back(counted(static_cast<std::size_t>(*frames), "frame"));
    }
    job.add(run.energy().value, "{:.0f} J on the GPUs");
    job.add(energy_per_frame(run), "{:.3g} J a frame");
    std::string text = printable(fmt::format("{}: {}", run.start.name, job.joined()));
    auto const add_line = [&](std::string const& line) { text += "\n  " + printable(line); };
    for (node::GpuHistory const& gpu : run.gpus) {
        add_line(summary_of(gpu));
    }
    std::ranges::for_each(run.notes, add_line);
    for (Finding const& finding : findings_of(run)) {
        add_line(fmt::format("{}. {}", finding.headline, finding.evidence.front()));
    }
    return text;
}

std::optional<double> energy_per_frame(node::Run const& run)
{
    return ratio(run.energy().value, run.frames());
}

std::optional<double> monitor_overhead(node::Run const& run)
{
    return ratio(run.ending ? run.ending->monitor_cpu_s : std::nullopt, run.elapsed_s / 100);
}

} // namespace wirespeed::report
