#include "report/jobs/run_sections.hpp"

#include "core/text.hpp"
#include "report/jobs/figures.hpp"
#include "report/jobs/findings.hpp"
#include "report/jobs/nodes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace wirespeed::report {
namespace {

using node::GpuHistory;
using node::Quantity;
using node::Run;
using Cells = std::vector<std::string>;
using Number = std::optional<double>;

constexpr std::size_t most_side_by_side = 4; ///< beyond this, runs are rows and their stages are summed
constexpr std::size_t most_drawn_gpus = most_drawn_runs;
constexpr std::size_t most_items = 40;
constexpr char const* nothing = "–";

std::string whole(Number value, std::string_view unit = "")
{
    return value ? std::string(trimmed(fmt::format("{:.0f} {}", *value, unit))) : nothing;
}

std::string fine(Number value, std::string_view unit = "")
{
    return value ? std::string(trimmed(fmt::format("{} {}", rounded(*value), unit))) : nothing;
}

std::string duration(Number seconds)
{
    return seconds ? in_time_units(*seconds) : nothing;
}

std::string size(Number bytes)
{
    return bytes ? in_byte_units(*bytes) : nothing;
}

Number mib_as_bytes(Number mib)
{
    return mib ? Number(*mib * node::bytes_per_mib) : std::nullopt;
}

std::vector<Cells> transposed(std::vector<Cells> const& rows)
{
    std::vector<Cells> columns(rows.front().size());
    for (Cells const& row : rows) {
        for (std::size_t index = 0; index < row.size(); ++index) {
            columns[index].push_back(row[index]);
        }
    }
    return columns;
}

std::vector<Cells> without_empty_columns(std::vector<Cells> const& rows)
{
    std::vector<Cells> columns = transposed(rows);
    std::erase_if(columns, [&](Cells const& column) {
        return std::count(column.begin() + 1, column.end(), nothing) + 1 == std::ssize(column);
    });
    return transposed(columns);
}

class Sections {
  public:
    Sections(Page& page, std::span<Run const> runs) : page_(page), runs_(runs) {}

    void add_findings()
    {
        std::vector<Page::Item> items;
        for (Finding const& finding : node_findings(runs_)) {
            items.push_back({finding.headline + ".", finding.evidence.front()});
        }
        for (bool const warnings : {true, false}) {
            for (Run const& run : runs_) {
                for (Finding const& finding : findings_of(run)) {
                    std::size_t const more = finding.evidence.size() - 1;
                    if (finding.is_warning == warnings) {
                        items.push_back(
                            {prefix_of(run) + finding.headline + ".",
                             finding.evidence.front() +
                                 (more > 0 ? fmt::format(" It holds for {} too.", counted(more, "other GPU")) : "")});
                    }
                }
            }
        }
        add_list(std::move(items), runs_.size() > most_items ? 10 : most_items);
    }

    void add_nodes()
    {
        std::vector<Cells> rows = {{"Node", "Runs", "Failed", "Speed beside the others (%)"}};
        for (NodeTally const& node : tally_nodes(runs_)) {
            rows.push_back({node.name, std::to_string(node.runs), std::to_string(node.failures),
                            whole(node.speed ? Number(100 * *node.speed) : std::nullopt)});
        }
        if (rows.size() > 2) {
            page_.heading("Nodes, the worst first");
            add_table(rows, 15);
        }
    }

    void add_overview()
    {
        std::vector<Cells> rows = {{"", "Source", "Host", "Elapsed", "Exit status", "Frames", "Frames a second",
                                    "Energy of the GPUs", "Energy per frame", "Copied to the GPU",
                                    "Copied from the GPU", "Cores, mean", "Host memory, peak", "Read", "Written",
                                    "Monitor's share of a core"}};
        for (Run const& run : runs_) {
            auto const per_second = [&](Number amount) {
                return amount && run.elapsed_s > 0 ? Number(*amount / run.elapsed_s) : std::nullopt;
            };
            node::HostUse const host = run.host.value_or(node::HostUse());
            rows.push_back({name_of(run), run.source, run.start.host.empty() ? nothing : run.start.host,
                            duration(run.elapsed_s),
                            run.ending && run.ending->status ? std::to_string(run.ending->status->code) : nothing,
                            whole(run.frames()), fine(per_second(run.frames())), fine(run.energy().value, "J"),
                            fine(energy_per_frame(run), "J"), size(run.bytes_to_gpu), size(run.bytes_from_gpu),
                            fine(per_second(run.host ? Number(host.cpu_s) : std::nullopt)),
                            whole(run.host_memory_mib.peak(), "MiB"), size(mib_as_bytes(host.read_mib)),
                            size(mib_as_bytes(host.written_mib)), fine(monitor_overhead(run), "%")});
        }
        rows = without_empty_columns(rows);
        page_.heading(runs_.size() == 1 ? "The run" : "The runs");
        add_table(runs_.size() <= most_side_by_side ? transposed(rows) : rows);
    }

    void add_gpus()
    {
        std::vector<Cells> rows = {{"", "Model", "Busy, mean (%)", "Used, peak (MiB)", "Job's (MiB)", "Others' (MiB)",
                                    "Reserved (MiB)", "Free, least (MiB)", "Power, mean (W)", "Peak (°C)"}};
        for (Run const& run : runs_) {
            for (GpuHistory const& gpu : run.gpus) {
                std::string const shared = gpu.is_shared() ? ", shared" : "";
                rows.push_back({prefix_of(run) + label_of(gpu.info), gpu.info.name.empty() ? nothing : gpu.info.name,
                                whole(gpu[Quantity::utilization].mean()) + shared,
                                whole(gpu[Quantity::memory_used].peak()),
                                (gpu.job_memory().value && gpu[Quantity::memory_ours].empty() ? "≈ " : "") +
                                    whole(gpu.job_memory().value),
                                whole(gpu.neighbours_mib()), whole(gpu[Quantity::memory_reserved].peak()),
                                whole(gpu[Quantity::memory_free].least()), whole(gpu[Quantity::power].mean()) + shared,
                                whole(gpu[Quantity::temperature].peak())});
            }
        }
        if (rows.size() > 1) {
            page_.heading("GPUs");
            add_table(without_empty_columns(rows));
        }
    }

    void add_stages()
    {
        std::vector<Run const*> staged;
        Run all;
        for (Run const& run : runs_) {
            std::vector<node::Stage> const stages = run.stages();
            staged.insert(staged.end(), stages.empty() ? 0 : 1, &run);
            std::ranges::for_each(stages, [&](node::Stage const& stage) { add_to(all, stage); });
        }
        if (staged.empty()) {
            return;
        }
        std::vector<node::Stage> longest = all.stages();
        longest.resize(std::min(longest.size(), listed_stages));
        std::vector<Cells> columns = {{""}};
        std::ranges::transform(longest, std::back_inserter(columns.front()), &node::Stage::name);
        bool const is_summed = staged.size() > most_side_by_side;
        for (Run const* const run : is_summed ? std::vector<Run const*>{&all} : staged) {
            add_stage_columns(columns, *run,
                              is_summed || staged.size() == 1 ? "" : fmt::format("{}: ", run - runs_.data() + 1));
        }
        page_.heading(is_summed ? "The longest stages, summed over the runs" : "The longest stages");
        page_.paragraph(
            "Host time is summed over threads, and includes the stages within. GPU time is summed over streams. "
            "≈ marks an estimate from a sample of the frames. Energy is given only for calls of a second or more: "
            "others are too short to measure.");
        page_.table(without_empty_columns(transposed(columns)));
    }

    void add_charts()
    {
        std::vector<TimeChart> charts = {{"Utilisation", "%"},  {"GPU memory", "MiB"}, {"Power", "W"},
                                         {"Temperature", "°C"}, {"Core clock", "MHz"}, {"PCIe traffic", "MiB/s"},
                                         {"CPU", "cores"},      {"Host memory", "MiB"}};
        auto const draw = [&](std::size_t chart, std::string const& name, node::Series const& series,
                              std::size_t colour, bool is_dashed = false) {
            if (!series.empty()) {
                charts[chart].lines.push_back({name, &series, static_cast<int>(colour), is_dashed});
            }
        };
        std::size_t drawn = 0;
        double elapsed_s = 0;
        for (Run const& run : runs_) {
            if (drawn >= most_drawn_gpus) {
                break;
            }
            std::string const job = runs_.size() == 1 ? "the job" : name_of(run);
            draw(6, job, run.host_cores, drawn);
            draw(7, job, run.host_memory_mib, drawn);
            for (GpuHistory const& gpu : run.gpus) {
                std::string const name = prefix_of(run) + label_of(gpu.info);
                draw(0, name, gpu[Quantity::utilization], drawn);
                draw(1, name, gpu[Quantity::memory_used], drawn);
                if (gpu.is_shared()) {
                    draw(1, name + ", the job's", gpu[Quantity::memory_ours], drawn, true);
                }
                draw(2, name, gpu[Quantity::power], drawn);
                draw(3, name, gpu[Quantity::temperature], drawn);
                draw(4, name, gpu[Quantity::core_clock], drawn);
                draw(5, name + " in", gpu[Quantity::pcie_received], drawn);
                draw(5, name + " out", gpu[Quantity::pcie_sent], drawn++, true);
            }
            drawn += run.gpus.empty() ? 1 : 0;
            elapsed_s = std::max(elapsed_s, run.elapsed_s);
        }
        std::erase_if(charts, [](TimeChart const& chart) { return chart.lines.empty(); });
        if (!charts.empty()) {
            page_.heading(drawn >= most_drawn_gpus ? "Against time, for the first runs" : "Against time");
            page_.time_charts(charts, elapsed_s);
        }
    }

    void add_notes()
    {
        std::vector<Page::Item> items;
        for (Run const& run : runs_.first(runs_.size() > most_items ? 1 : runs_.size())) { // many are alike
            std::ranges::move(notes_of(run), std::back_inserter(items));
        }
        page_.heading("Methods and limits");
        add_list(std::move(items));
    }

  private:
    std::string name_of(Run const& run) const
    {
        return runs_.size() == 1 ? run.start.name : fmt::format("{}. {}", &run - runs_.data() + 1, run.start.name);
    }

    std::string prefix_of(Run const& run) const { return runs_.size() == 1 ? "" : name_of(run) + ": "; }

    void add_list(std::vector<Page::Item> items, std::size_t most = most_items)
    {
        if (std::size_t const count = items.size(); count > most) {
            items.resize(most);
            items.push_back({"", fmt::format("{} more are in the output of --json.", count - most)});
        }
        page_.list(items);
    }

    /// \param most  rows, below the first
    void add_table(std::vector<Cells> rows, std::size_t most = most_items)
    {
        std::size_t const count = rows.size() - 1;
        rows.resize(std::min(count, most) + 1);
        page_.table(rows);
        if (count > most) {
            page_.paragraph(fmt::format("{} more are not shown.", count - most));
        }
    }

    static void add_to(Run& sum, node::Stage const& stage)
    {
        for (auto const& [on_device, time_s] : {std::pair(false, stage.host_s), {true, stage.gpu_s}}) {
            if (time_s) {
                sum.add_stage({stage.name, on_device, 0, 0, stage.calls, stage.is_estimated ? 0 : stage.calls, *time_s,
                               stage.longest_s, on_device == stage.gpu_s.has_value() ? stage.bytes : 0});
            }
        }
    }

    /// \param columns  the first names the stages
    static void add_stage_columns(std::vector<Cells>& columns, Run const& run, std::string const& prefix)
    {
        std::vector<node::Stage> const stages = run.stages();
        std::vector<Cells> rows = {
            {prefix + "Calls", prefix + "Host", prefix + "GPU", prefix + "Moved", prefix + "Energy"}};
        for (std::string const& name : std::span(columns.front()).subspan(1)) {
            auto const stage = std::ranges::find(stages, name, &node::Stage::name);
            if (stage == stages.end()) {
                rows.emplace_back(rows.front().size(), nothing);
                continue;
            }
            auto const time = [&](Number seconds) {
                return (seconds && stage->is_estimated ? "≈ " : "") + duration(seconds);
            };
            rows.push_back({std::to_string(stage->calls), time(stage->host_s), time(stage->gpu_s),
                            stage->bytes > 0 ? size(stage->bytes) : nothing, fine(run.energy_of(*stage).value, "J")});
        }
        std::ranges::move(transposed(rows), std::back_inserter(columns));
    }

    std::vector<Page::Item> notes_of(Run const& run) const
    {
        std::string const prefix = prefix_of(run);
        std::vector<Page::Item> items;
        if (!run.start.command.empty()) {
            items.push_back({prefix + "Command:", abridged(run.start.command)});
        }
        for (std::string const& note : run.notes) {
            items.push_back({prefix, note + "."});
        }
        node::Reading const energy = run.energy();
        items.push_back(
            {prefix + "Energy", fmt::format("{} {}.", energy.value ? "is from" : "is not given:", energy.remark)});
        for (GpuHistory const& gpu : run.gpus) {
            std::map<std::string, std::vector<std::string_view>> missing; // by reason
            for (auto const& [quantity, name] : node::quantities) {
                missing[gpu.why_missing(quantity)].push_back(name);
            }
            missing.erase("");
            std::string text = gpu.info.uuid.empty() ? "" : fmt::format("is {}. ", gpu.info.uuid);
            text += gpu.info.power_method.empty() ? "" : fmt::format("Its power is {}. ", gpu.info.power_method);
            for (auto const& [reason, names] : missing) {
                text += names.size() > 8 ? fmt::format("Most quantities are missing: {}. ", reason)
                                         : fmt::format("There is no {}: {}. ", fmt::join(names, " or "), reason);
            }
            if (!text.empty()) {
                items.push_back({prefix + label_of(gpu.info), text});
            }
        }
        return items;
    }

    Page& page_;
    std::span<Run const> runs_;
};

} // namespace

void add_runs(Page& page, std::span<Run const> runs)
{
    Verdict const verdict = verdict_of(runs);
    page.verdict(verdict.text, verdict.is_good);
    Sections sections(page, runs);
    sections.add_findings();
    sections.add_nodes();
    sections.add_overview();
    sections.add_gpus();
    sections.add_stages();
    sections.add_charts();
    sections.add_notes();
}

} // namespace wirespeed::report
