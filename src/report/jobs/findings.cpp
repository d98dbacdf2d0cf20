#include "report/jobs/findings.hpp"

#include "core/text.hpp"
#include "report/jobs/nodes.hpp"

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
constexpr int fewest_samples = 3; ///< that show a trend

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
    if (double const share = gpu.share_hot_and_slow(); !is_disturbed && share > 0.02) {
        reasons.push_back(fmt::format("{} % of the time (heat, to judge by the temperature)", rounded(100 * share)));
        is_disturbed = true;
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

Found hot(Run const& /*run*/, GpuHistory const& gpu)
{
    std::optional<double> const hottest = gpu[Quantity::temperature].peak();
    return hottest >= 90 ? Found(warning("hot", "The card was too hot", fmt::format("it reached {:.0f} °C", *hottest)))
                         : std::nullopt;
}

Found lost(Run const& run, GpuHistory const& gpu)
{
    std::optional<double> const after_s = gpu.lost_after_s(run.elapsed_s);
    return after_s ? Found(warning("gpu_lost", "A card was lost",
                                   fmt::format("its last reading is at {} of {}", in_time_units(*after_s),
                                               in_time_units(run.elapsed_s))))
                   : std::nullopt;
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
    // NVML's own average takes up to a second.
    bool const is_too_short = run.source == "record" ? run.elapsed_s < 1 : gpu.samples() < fewest_samples;
    if (!busy || *busy >= least_busy_percent || is_too_short) {
        return std::nullopt;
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
    return remark(
        "fit", fmt::format("{} {} this card", counted(fit->jobs(), "such job"), fit->jobs() == 1 ? "fits" : "fit"),
        fmt::format("each takes {:.0f} MiB ({}). Of {:.0f} MiB, {}; that leaves a margin of {:.0f} MiB. "
                    "This is by memory alone, with a twentieth kept spare: wirespeed pack measures whether it pays",
                    fit->job_mib, gpu.job_memory().remark, gpu.info.memory_total_mib.value(),
                    reserved ? fmt::format("the driver reserves {:.0f} and others hold {:.0f}", *reserved,
                                           gpu.info.memory_total_mib.value() - *reserved - fit->room_mib)
                             : "the driver's reserve is not known",
                    fit->margin_mib()));
}

Found gaps(Run const& run, GpuHistory const& gpu)
{
    if (gpu.gap_s() <= 0 || run.source == "profile" || (run.source != "record" && gpu.gap_s() < 0.05 * run.elapsed_s)) {
        return std::nullopt;
    }
    return warning(
        "gaps", "The record has gaps",
        fmt::format("there are no readings for {} of {}", in_time_units(gpu.gap_s()), in_time_units(run.elapsed_s)));
}

Found unused(Run const& run, GpuHistory const& gpu)
{
    return run.uses(gpu) ? std::nullopt
                         : Found(remark("gpu_unused", "A GPU was not used",
                                        gpu.is_idle() ? "no kernel was seen to run" : "the job held no memory on it"));
}

/// A few bad samples are a remark, and many a warning.
Found left_out(Run const& run)
{
    int impossible = 0;
    int unexplained = 0;
    int leaps = run.breaks;
    int samples = 0;
    for (GpuHistory const& gpu : run.gpus) {
        impossible += gpu.impossible_values();
        unexplained += gpu.unexplained_counter_steps();
        leaps += gpu.clock_leaps();
        samples += gpu.samples();
    }
    std::vector<std::string> parts;
    auto const add = [&](int count, std::string_view noun, std::string_view rest) {
        parts.insert(parts.end(), count > 0 ? 1 : 0, counted(count, noun).append(rest));
    };
    add(run.bad_samples, "bad sample", "");
    add(impossible, "impossible value", "");
    add(unexplained, "step", " of the energy counter that the power cannot explain");
    add(leaps, "gap", " in the times");
    if (parts.empty()) {
        return std::nullopt;
    }
    bool const are_many = run.bad_samples + impossible + unexplained + leaps > std::max(samples / 10, 2);
    return Finding{"left_out",
                   are_many,
                   are_many ? "Many readings are left out" : "Some readings are left out",
                   {fmt::format("They are {}.", fmt::join(parts, ", "))}};
}

void add_gpu_findings(Run const& run, std::vector<Finding>& findings)
{
    for (auto const rule :
         {lost, memory_full, memory_grows, throttled, hot, neighbour, waits_for_host, gaps, unused, fits}) {
        for (GpuHistory const& gpu : run.gpus) {
            bool const applies = run.uses(gpu) || rule == unused || rule == lost || rule == gaps || rule == hot;
            if (Found const found = applies ? rule(run, gpu) : std::nullopt) {
                auto same = std::ranges::find(findings, found->headline, &Finding::headline);
                same = same != findings.end()
                           ? same
                           : findings.insert(same, {found->kind, found->is_warning, found->headline});
                same->evidence.push_back(fmt::format("{}: {}.", label_of(gpu.info), found->evidence.front()));
            }
        }
    }
    if (run.tells_of_lost_gpu && std::ranges::count(findings, "gpu_lost", &Finding::kind) == 0) {
        findings.push_back(warning("gpu_lost", "A card was lost", "nvidia-smi says so, between the samples."));
    }
}

/// Why a run without warnings cannot be called good; or nothing.
std::optional<std::string> lack_of_evidence(Run const& run)
{
    if (std::ranges::any_of(run.notes,
                            [](std::string const& note) { return note.starts_with("No GPU was watched"); })) {
        return "the GPUs' driver did not answer";
    }
    for (GpuHistory const& gpu : run.gpus) {
        if (run.source != "record" && gpu.samples() < fewest_samples) {
            return "there are too few samples";
        }
        if (gpu[Quantity::utilization].empty() && gpu[Quantity::temperature].empty()) {
            return "neither utilisation nor temperature is known";
        }
    }
    return std::nullopt;
}

/// In the order in which they first occur, each with the number of runs that have it.
std::vector<std::pair<std::string, std::size_t>> headlines_of(std::span<Run const> runs, bool warnings)
{
    std::vector<std::pair<std::string, std::size_t>> headlines;
    for (Run const& run : runs) {
        for (Finding const& finding : findings_of(run)) {
            if (warnings ? finding.is_warning : finding.kind == "fit") {
                auto same = std::ranges::find(headlines, finding.headline, [](auto const& each) { return each.first; });
                ++(same != headlines.end() ? same : headlines.insert(same, {finding.headline, 0}))->second;
            }
        }
    }
    return headlines;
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
    if (is_unfinished(run)) {
        findings.push_back(warning(
            "unfinished", "The job did not end",
            fmt::format(
                "Its record stops after {}: it was killed with its monitor, its node failed, or it is still running.",
                in_time_units(run.elapsed_s))));
    }
    add_gpu_findings(run, findings);
    if (Found const found = left_out(run)) {
        findings.push_back(*found);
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
    std::vector<std::string> sentences;
    for (Finding const& finding : node_findings(runs)) {
        sentences.push_back(finding.headline + ".");
    }
    for (auto const& [headline, count] : headlines_of(runs, true)) {
        sentences.push_back(runs.size() == 1 ? headline + "."
                                             : fmt::format("{} ({} of {} runs).", headline, count, runs.size()));
    }
    if (auto const unproven =
            std::ranges::find_if(runs, [](Run const& run) { return lack_of_evidence(run).has_value(); });
        sentences.empty() && unproven != runs.end()) {
        sentences.push_back(fmt::format("Too little was measured to judge: {}.", *lack_of_evidence(*unproven)));
    }
    bool const is_good = sentences.empty();
    if (is_good) {
        bool const has_gpu = std::ranges::any_of(runs, [](Run const& run) { return !run.gpus.empty(); });
        sentences.emplace_back(has_gpu ? "No problem was found."
                                       : "No GPU was seen, and no problem was found on the host.");
    }
    for (auto const& [headline, count] : headlines_of(runs.first(runs.size() == 1 ? 1 : 0), false)) {
        sentences.push_back(headline + ".");
    }
    return {fmt::format("{}", fmt::join(sentences, " ")), is_good};
}

std::string label_of(node::GpuInfo const& gpu)
{
    return gpu.is_instance() ? fmt::format("GPU {} {:.12}", gpu.index, gpu.uuid) : fmt::format("GPU {}", gpu.index);
}

} // namespace wirespeed::report
