#include "report/jobs/findings.hpp"

#include "core/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace wirespeed::report {
namespace {

using node::GpuHistory;
using node::Quantity;
using node::Run;
using Found = std::optional<Finding>;

constexpr double nearly_full = 0.9;
constexpr double least_busy_percent = 60;

Finding warning(std::string kind, std::string headline, std::string evidence)
{
    return {std::move(kind), true, std::move(headline), {std::move(evidence)}};
}

Finding remark(std::string kind, std::string headline, std::string evidence)
{
    return {std::move(kind), false, std::move(headline), {std::move(evidence)}};
}

/// In MiB a second, if the floor of the use rises through each fifth of the run but the first, in which it starts up.
std::optional<double> steady_growth(node::Series const& memory_mib, double elapsed_s)
{
    std::array<double, 4> floors{};
    double const part_s = elapsed_s / 5;
    for (int part = 0; part < std::ssize(floors); ++part) {
        floors[part] = memory_mib.least((part + 1) * part_s, (part + 2) * part_s - 0.03 * elapsed_s)
                           .value_or(0); // it frees all at its end
    }
    double const rise = floors.back() - floors.front();
    bool const is_steady = std::ranges::adjacent_find(
                               floors, [&](double from, double to) { return to - from < rise / 10; }) == floors.end();
    return elapsed_s >= 20 && is_steady && rise > std::max(64.0, 0.02 * floors.front())
               ? std::optional(rise / (3 * part_s))
               : std::nullopt;
}

Found memory_full(Run const& /*run*/, GpuHistory const& gpu)
{
    std::optional<double> const total = gpu.info.memory_total_mib;
    std::optional<double> const used = gpu[Quantity::memory_used].peak();
    if (!total || !used) {
        return std::nullopt;
    }
    double const free = gpu[Quantity::memory_free].least().value_or(*total - *used);
    if (free > (1 - nearly_full) * *total) {
        return std::nullopt;
    }
    return warning("memory_full", "The GPU's memory is nearly full",
                   fmt::format("as little as {:.0f} MiB of {:.0f} were free, and a short peak may fall between samples",
                               free, *total));
}

Found memory_grows(Run const& run, GpuHistory const& gpu)
{
    node::Series const& ours = gpu[Quantity::memory_ours];
    std::optional<double> const rate = steady_growth(ours.empty() ? gpu[Quantity::memory_used] : ours, run.elapsed_s);
    if (!rate) {
        return std::nullopt;
    }
    std::optional<double> const free = gpu[Quantity::memory_free].least();
    return warning("memory_grows", "The GPU's memory keeps growing",
                   fmt::format("it rose by {} MiB a minute after the start-up{}", rounded(*rate * 60),
                               free ? ", and at that rate the card is full in " + in_time_units(*free / *rate) : ""));
}

Found throttled(Run const& /*run*/, GpuHistory const& gpu)
{
    std::vector<std::string> reasons;
    bool is_disturbed = false;
    for (node::Throttle const& throttle : node::throttles) {
        if (double const share = gpu.share_throttled(throttle); share > (throttle.disturbs ? 0 : 0.05)) {
            reasons.push_back(fmt::format("{} % of the time ({})", rounded(100 * share), throttle.name));
            is_disturbed = is_disturbed || throttle.disturbs;
        }
    }
    if (reasons.empty()) {
        return std::nullopt;
    }
    std::string evidence = fmt::format("it lowered its clocks for {}", fmt::join(reasons, " and "));
    if (std::optional<double> const hottest = gpu[Quantity::temperature].peak()) {
        evidence += fmt::format("; it reached {:.0f} °C", *hottest);
    }
    return is_disturbed ? warning("throttled", "The card throttled", evidence)
                        : remark("power_limited", "The card ran at its power limit", evidence);
}

Found neighbour(Run const& /*run*/, GpuHistory const& gpu)
{
    if (!gpu.is_shared()) {
        return std::nullopt;
    }
    double const since_s = gpu.shared_since_s().value();
    return warning(
        "neighbour", "A neighbour disturbed the run",
        fmt::format("others used the card from {}{}; utilisation, power and energy are theirs too",
                    since_s > 0 ? in_time_units(since_s) : "the start",
                    gpu.neighbours_mib() > 0 ? fmt::format(", and held up to {:.0f} MiB", *gpu.neighbours_mib()) : ""));
}

std::string what_the_host_did(Run const& run)
{
    std::string told = run.host && run.elapsed_s > 0
                           ? fmt::format(", while the job kept {:.1f} cores busy", run.host->cpu_s / run.elapsed_s)
                           : "";
    std::vector<node::Stage> const stages = run.stages();
    auto const longest =
        std::ranges::find_if(stages, [](node::Stage const& stage) { return !stage.gpu_s && stage.name != "frame"; });
    return longest != stages.end() ? fmt::format("{}; the host's longest stage is \"{}\", with {}", told, longest->name,
                                                 in_time_units(longest->time_s()))
                                   : told;
}

Found waits_for_host(Run const& run, GpuHistory const& gpu)
{
    std::optional<double> const busy = gpu[Quantity::utilization].mean();
    bool const is_too_short = run.elapsed_s < 1 && run.source == "record"; // for NVML's own averaging
    if (!busy || *busy >= least_busy_percent || is_too_short) {
        return std::nullopt;
    }
    if (gpu[Quantity::utilization].peak() == 0 && gpu[Quantity::memory_ours].empty() && !gpu.fit()) {
        return remark("gpu_unused", "A GPU was not used", "no kernel was seen to run");
    }
    return warning("waits_for_host", "The GPU waits for the host",
                   fmt::format("kernels ran for {:.0f} % of the time{}", *busy, what_the_host_did(run)));
}

Found fits(Run const& /*run*/, GpuHistory const& gpu)
{
    std::optional<node::Fit> const fit = gpu.fit();
    if (!fit) {
        return std::nullopt;
    }
    std::optional<double> const reserved = gpu[Quantity::memory_reserved].peak();
    return remark("fit",
                  fmt::format("{} {} this card", counted(fit->jobs, "such job"), fit->jobs == 1 ? "fits" : "fit"),
                  fmt::format("each takes {:.0f} MiB ({}). Of {:.0f} MiB, {}; that leaves a margin of {:.0f} MiB. "
                              "This is by memory alone: wirespeed pack measures whether it pays",
                              fit->job_mib, gpu.job_memory().remark, gpu.info.memory_total_mib.value(),
                              reserved ? fmt::format("the driver reserves {:.0f} and others hold {:.0f}", *reserved,
                                                     gpu.info.memory_total_mib.value() - *reserved - fit->room_mib)
                                       : "the driver's reserve is not known",
                              fit->margin_mib()));
}

Found gaps(Run const& run, GpuHistory const& gpu)
{
    if (gpu.gap_s() <= 0 || run.source != "record") {
        return std::nullopt;
    }
    return warning(
        "gaps", "The record has gaps",
        fmt::format("the driver gave nothing for {} of {}", in_time_units(gpu.gap_s()), in_time_units(run.elapsed_s)));
}

} // namespace

std::vector<Finding> findings_of(Run const& run)
{
    std::vector<Finding> findings;
    if (run.ending && run.ending->status && run.ending->status->code != 0) {
        findings.push_back(
            warning("failed", "The job failed",
                    fmt::format("It {} after {}.", run.ending->status->describe(), in_time_units(run.elapsed_s))));
    }
    for (auto const rule : {memory_full, memory_grows, throttled, neighbour, waits_for_host, gaps, fits}) {
        for (GpuHistory const& gpu : run.gpus) {
            if (Found const found = rule(run, gpu)) {
                auto same = std::ranges::find(findings, found->headline, &Finding::headline);
                same = same != findings.end()
                           ? same
                           : findings.insert(same, {found->kind, found->is_warning, found->headline});
                same->evidence.push_back(fmt::format("{}: {}.", label_of(gpu.info), found->evidence.front()));
            }
        }
    }
    if (std::optional<double> const rate = steady_growth(run.host_memory_mib, run.elapsed_s)) {
        findings.push_back(warning("host_memory_grows", "The host's memory keeps growing",
                                   fmt::format("It rose by {} MiB a minute after the start-up.", rounded(*rate * 60))));
    }
    std::ranges::stable_partition(findings, &Finding::is_warning);
    return findings;
}

Verdict verdict_of(std::span<Run const> runs)
{
    std::vector<std::pair<std::string, std::size_t>> headlines; // with the runs that have each
    bool is_good = true;
    for (Run const& run : runs) {
        for (Finding const& finding : findings_of(run)) {
            is_good = is_good && !finding.is_warning;
            if (finding.is_warning || (finding.kind == "fit" && runs.size() == 1)) {
                auto same = std::ranges::find(headlines, finding.headline, [](auto const& each) { return each.first; });
                ++(same != headlines.end() ? same : headlines.insert(same, {finding.headline, 0}))->second;
            }
        }
    }
    bool const has_gpu = std::ranges::any_of(runs, [](Run const& run) { return !run.gpus.empty(); });
    std::vector<std::string> sentences;
    if (is_good) {
        sentences.emplace_back(has_gpu ? "No problem was found."
                                       : "No GPU was seen, and no problem was found on the host.");
    }
    for (auto const& [headline, count] : headlines) {
        sentences.push_back(runs.size() == 1 ? headline + "."
                                             : fmt::format("{} ({} of {} runs).", headline, count, runs.size()));
    }
    return {fmt::format("{}", fmt::join(sentences, " ")), is_good};
}

std::string label_of(node::GpuInfo const& gpu)
{
    return gpu.uuid.starts_with("MIG-") ? fmt::format("GPU {} {:.12}", gpu.index, gpu.uuid)
                                        : fmt::format("GPU {}", gpu.index);
}

} // namespace wirespeed::report
