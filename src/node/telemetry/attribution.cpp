#include "node/telemetry/attribution.hpp"

#include "core/topology.hpp"
#include "node/telemetry/kernel_files.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace wirespeed::node {

namespace fs = std::filesystem;

void Attribution::set_baseline(GpuState const& state, std::function<bool(pid_t)> const& is_ours)
{
    for (GpuProcess const& process : state.processes.value_or(std::vector<GpuProcess>())) {
        if (!is_ours(process.pid)) {
            there_before_.insert(process.pid);
        }
    }
}

void Attribution::apply(GpuState& state, std::function<bool(pid_t)> const& is_ours)
{
    Reading& ours = state.readings[Quantity::memory_ours];
    Reading& others = state.readings[Quantity::memory_others];
    Reading& strangers = state.readings[Quantity::other_processes];
    if (!state.processes) {
        ours = others = strangers = Reading::missing(state.why_no_processes);
        return;
    }
    double held = 0;
    std::set<pid_t> still_ours;
    int old_strangers = 0;
    int new_strangers = 0;
    for (GpuProcess const& process : *state.processes) {
        if (there_before_.contains(process.pid)) {
            ++old_strangers;
        } else if (ours_.contains(process.pid) || is_ours(process.pid)) {
            has_seen_job_ = true;
            still_ours.insert(process.pid);
            held += process.memory_mib.value_or(0);
            tells_memory_ = tells_memory_ && process.memory_mib;
        } else {
            ++new_strangers;
        }
    }
    ours_ = std::move(still_ours);
    Reading const unknown = Reading::missing(
        "it cannot be attributed: the driver lists no process of the job, which either holds no memory there or runs "
        "in a container where the driver gives the host's pids");
    strangers = has_seen_job_ || new_strangers == 0 ? Reading{old_strangers + new_strangers} : unknown;
    if (!has_seen_job_ || !tells_memory_) {
        ours = others = has_seen_job_
                            ? Reading::missing("it cannot be attributed: the driver does not tell each process's")
                            : unknown;
        return;
    }
    Reading const& used = state.readings[Quantity::memory_used];
    ours = {held};
    others = used.value ? Reading{std::max(*used.value - held, 0.0)} : used;
}

void attribute_to_others(GpuState& state)
{
    state.readings[Quantity::memory_others] = state.readings[Quantity::memory_used];
    state.readings[Quantity::memory_ours] = state.readings[Quantity::other_processes] =
        Reading::missing("there is no job");
}

bool may_be_gpu_client(pid_t pid)
{
    constexpr char const* hosts_namespace = "pid:[4026531836]"; // fixed in the kernel
    std::error_code error;
    static bool const is_on_host = fs::read_symlink(system_root() / "proc/self/ns/pid", error) == hosts_namespace;
    fs::path const folder = fmt::format("/proc/{}/fd", pid);
    std::vector<std::string> const descriptors = is_on_host ? std::vector<std::string>() : names_in(folder);
    return is_on_host || std::ranges::any_of(descriptors, [&](std::string const& descriptor) {
               std::string const file = fs::read_symlink(folder / descriptor, error).filename();
               return file.starts_with("nvidia") || file.starts_with("renderD") || file == "kfd" || file == "dxg";
           });
}

} // namespace wirespeed::node
