#include "node/record/run.hpp"

#include <fmt/format.h>

#include <set>

namespace wirespeed::node {

std::vector<Stage> Run::stages() const
{
    std::vector<Stage> all;
    std::ranges::transform(stages_, std::back_inserter(all), [](auto const& each) { return each.second.stage; });
    std::ranges::stable_sort(all, std::greater(), &Stage::time_s);
    return all;
}

std::optional<double> Run::frames() const
{
    auto const found = stages_.find("frame");
    return found != stages_.end() && found->second.stage.calls > 0 ? std::optional<double>(found->second.stage.calls)
                                                                   : std::nullopt;
}

void Run::thin()
{
    std::ranges::for_each(gpus, &GpuHistory::thin);
    host_cores.thin(1);
    host_memory_mib.thin(Series::fewest_for_trends);
}

bool Run::uses(GpuHistory const& gpu) const
{
    auto const holds_ours = [](GpuHistory const& each) { return each[Quantity::memory_ours].peak() > 0; };
    return std::ranges::any_of(gpus, holds_ours) ? holds_ours(gpu) : !gpu.is_idle();
}

std::vector<GpuHistory const*> Run::boards() const
{
    std::set<std::string> seen;
    std::vector<GpuHistory const*> distinct;
    for (GpuHistory const& gpu : gpus) {
        if (uses(gpu) && (gpu.info.board.empty() || seen.insert(gpu.info.board).second)) {
            distinct.push_back(&gpu);
        }
    }
    return distinct;
}

std::vector<std::string> Run::disturbances() const
{
    std::vector<std::string> found;
    for (GpuHistory const& gpu : gpus) {
        if (gpu.is_shared()) {
            found.push_back(fmt::format("others used GPU {}", gpu.info.index));
        }
        for (Throttle const& throttle : throttles) {
            if (throttle.disturbs && gpu.share_throttled(throttle) > 0) {
                found.push_back(fmt::format("GPU {} throttled ({})", gpu.info.index, throttle.name));
            }
        }
    }
    return found;
}

Reading Run::energy() const
{
    if (!has_clock) {
        return Reading::missing("the samples have no times");
    }
    std::vector<GpuHistory const*> const used = boards();
    Reading total = Reading::missing(gpus.empty() ? "there is no GPU" : "no GPU was used");
    for (GpuHistory const* const board : used) {
        if (board->is_shared() || (board->info.is_instance() && !start.command.empty())) {
            return Reading::missing(board->is_shared() ? "others used the card, and its energy cannot be split"
                                                       : "a MIG instance has no meter of its own");
        }
        if (used.size() > 1 && board->why_missing(Quantity::power).find("other die") != std::string::npos) {
            continue;
        }
        Reading const part = board->energy(elapsed_s);
        if (!part.value) {
            return used.size() == 1 ? part
                                    : Reading::missing(fmt::format("for GPU {}, {}", board->info.index, part.remark));
        }
        total = {total.value.value_or(0) + *part.value, part.remark};
    }
    return total;
}

Reading Run::energy_of(Stage const& stage) const
{
    if (stage.time_s() < EnergyMeter::shortest_s * static_cast<double>(stage.calls)) {
        return Reading::missing("the stage is too short to measure");
    }
    if (Reading whole = energy(); !whole.value) {
        return whole;
    }
    double watts = 0;
    for (GpuHistory const* const board : boards()) {
        watts += (*board)[Quantity::power].mean(stage.start_s, stage.end_s).value_or(0);
    }
    return watts > 0 ? Reading{watts * std::min(stage.time_s(), stage.end_s - stage.start_s), "power times time"}
                     : Reading::missing("there is no reading of the power");
}

void Run::add_gpu_sample(int gpu, double time_s, Readings const& readings)
{
    gpus.at(gpu).add(time_s, readings);
    elapsed_s = std::max(elapsed_s, time_s);
}

bool Run::is_possible(double time_s, HostUse const& use)
{
    constexpr double most_cores = 4096;
    constexpr double most_mib = 1 << 26;
    return use.cpu_s >= 0 && use.cpu_s <= most_cores * (time_s + 1) && use.memory_mib >= 0 &&
           use.memory_mib <= most_mib;
}

void Run::add_host_sample(double time_s, HostUse const& use)
{
    if (!is_possible(time_s, use)) {
        ++bad_samples;
        return;
    }
    // The kernel counts in hundredths of a second, so a shorter step would be mostly noise.
    if (double const step_s = time_s - counted_cpu_.first; step_s >= 0.45) {
        host_cores.add(time_s, (use.cpu_s - counted_cpu_.second) / step_s, step_s);
        counted_cpu_ = {time_s, use.cpu_s};
    }
    if (use.processes > 0) {
        host_memory_mib.add(time_s, use.memory_mib);
    }
    host = use;
    elapsed_s = std::max(elapsed_s, time_s);
}

void Run::add_stage(StageCalls const& calls)
{
    auto& [stage, counts] =
        stages_.try_emplace(calls.name, Tally{{.name = calls.name, .start_s = calls.start_s}}).first->second;
    counts[calls.on_device ? 1 : 0] += calls.calls;
    stage.calls = counts[0] > 0 ? counts[0] : counts[1];
    std::optional<double>& time_s = calls.on_device ? stage.gpu_s : stage.host_s;
    time_s = time_s.value_or(0) + calls.busy_s;
    stage.longest_s = std::max(stage.longest_s, calls.longest_s);
    stage.bytes += calls.bytes;
    stage.is_estimated = stage.is_estimated || calls.timed_calls < calls.calls;
    stage.start_s = std::min(stage.start_s, calls.start_s);
    stage.end_s = std::max(stage.end_s, calls.end_s);
    if (calls.on_device && calls.bytes > 0 && (calls.name == "copy in" || calls.name == "copy out")) {
        std::optional<double>& total = calls.name == "copy in" ? bytes_to_gpu : bytes_from_gpu;
        total = total.value_or(0) + calls.bytes;
    }
    elapsed_s = std::max(elapsed_s, calls.end_s);
}

void Run::end(JobEnd const& end)
{
    ending = end;
    elapsed_s = end.elapsed_s;
}

} // namespace wirespeed::node
