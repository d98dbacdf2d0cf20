#include "node/sweeps/pack.hpp"

#include "core/check.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "core/threads.hpp"
#include "core/topology.hpp"
#include "node/monitor/monitor.hpp"

#include <sched.h>

#include <csignal>
#include <future>

namespace wirespeed::node {
namespace {

using Gpus = std::vector<std::shared_ptr<Gpu>>;

/// What the node has free, or the job's cgroup if that is less.
std::optional<double> host_room_mib()
{
    std::optional<double> room = leading_number(field_of(kernel_text(system_root() / "proc/meminfo"), "MemAvailable"));
    room = room ? std::optional(*room / 1024) : room;
    std::filesystem::path folder = system_root() / "sys/fs/cgroup";
    std::string const memberships = kernel_text("/proc/self/cgroup");
    for (auto const& part : std::filesystem::path(field_of(memberships, "0:"))) {
        folder /= part.relative_path();
        if (std::optional<double> const limit = kernel_number(folder / "memory.max")) {
            room = std::min(room.value_or(*limit), *limit / bytes_per_mib);
        }
    }
    return room;
}

/// Taken from the NUMA nodes by turns, so that they share the host's memory and cores evenly.
Gpus spread(Gpus const& all, std::size_t count)
{
    std::map<std::optional<int>, int> seen; // on each node
    std::multimap<int, std::shared_ptr<Gpu>> by_turn;
    for (std::shared_ptr<Gpu> const& gpu : all) {
        by_turn.emplace(seen[gpu->info().numa_node]++, gpu);
    }
    Gpus chosen;
    for (auto each = by_turn.begin(); chosen.size() < count; ++each) {
        chosen.push_back(each->second);
    }
    return chosen;
}

PackPoint summed_up(Run const& run, int copies)
{
    double const jobs = copies * static_cast<double>(std::max<std::size_t>(run.gpus.size(), 1));
    PackPoint point{copies, run.elapsed_s, jobs / run.elapsed_s};
    point.frames_per_s = run.frames() ? std::optional(*run.frames() / run.elapsed_s) : std::nullopt;
    point.host_memory_mib = run.host_memory_mib.peak();
    point.joules_per_job = run.energy().value ? std::optional(*run.energy().value / jobs) : std::nullopt;
    point.disturbances = run.disturbances();
    Series busy;
    Series power;
    for (GpuHistory const& gpu : run.gpus) {
        busy.add(0, gpu[Quantity::utilization].mean());
        power.add(0, gpu[Quantity::power].mean());
        point.temperature_c = std::max(point.temperature_c, gpu[Quantity::temperature].peak());
        if (std::optional<Fit> const fit = gpu.fit()) {
            point.gpu_memory_mib = std::max(point.gpu_memory_mib.value_or(0), fit->job_mib);
            point.gpu_room_mib = std::min(point.gpu_room_mib.value_or(fit->room_mib), fit->room_mib);
        }
    }
    point.utilization_percent = busy.mean();
    point.power_w = power.mean();
    return point;
}

class Packer {
  public:
    explicit Packer(PackSettings const& settings) : settings_(settings) {}

    PackSeries sweep(Gpus const& gpus)
    {
        PackSeries series;
        std::ranges::transform(gpus, std::back_inserter(series.gpus), [](auto const& gpu) { return gpu->info(); });
        for (int copies = 1; series.ending.empty(); ++copies) {
            try {
                series.points.push_back(summed_up(run(gpus, copies), copies));
            } catch (Error const& error) {
                if (copies == 1 || settings_.stop.stop_requested()) {
                    throw;
                }
                series.ending = fmt::format("with {} copies, {}", copies, error.what());
                break;
            }
            if (settings_.on_point) {
                settings_.on_point(gpus.size(), series.points.back());
            }
            series.ending =
                copies == settings_.most_copies ? "no more copies were asked for" : lack_of_memory(series, copies + 1);
        }
        return series;
    }

    /// Fails if a copy does.
    Run run(Gpus const& gpus, int copies, std::optional<int> cores = {})
    {
        Transcript const said;
        Monitor monitor({.interval_s = 0.1, .gpus = [gpus] { return FoundGpus{gpus}; }});
        int const count = copies * std::max(static_cast<int>(gpus.size()), 1);
        std::vector<Child const*> children;
        for (int copy = 0; copy < count; ++copy) {
            GpuInfo const* const gpu = gpus.empty() ? nullptr : &gpus[copy % gpus.size()]->info();
            Command command{filled(settings_.command, {{"copy", std::to_string(copy)}}), environment_for(gpu), "",
                            said.descriptor(), said.descriptor()};
            command.environment["OMP_NUM_THREADS"] =
                std::to_string(cores.value_or(settings_.cores.value_or(std::max(allowed_ / count, 1))));
            std::shared_ptr<void> const binding =
                gpu != nullptr && gpu->numa_node ? topology_.bind_thread(*gpu->numa_node) : nullptr;
            children.push_back(&monitor.start(command));
        }
        std::stop_callback const on_stop(settings_.stop, [&] {
            std::ranges::for_each(children, [](Child const* child) { child->signal(SIGTERM); });
        });
        std::optional<ExitStatus> failure;
        for (Child const* const child : children) {
            if (ExitStatus const status = child->wait(); status.code != 0) {
                failure = status;
            }
        }
        if (failure || settings_.stop.stop_requested()) {
            fail("the job {}: {}", failure.value_or(ExitStatus()).describe(), printable(said.text(300)));
        }
        return monitor.finish();
    }

    double time_on_one_core()
    {
        auto const on_own_thread = [&] { // whose affinity the job inherits
            cpu_set_t one{};
            CPU_SET(sched_getcpu(), &one);
            sched_setaffinity(0, sizeof(one), &one);
            return run({}, 1, 1).elapsed_s;
        };
        return std::async(std::launch::async, on_own_thread).get();
    }

  private:
    /// Empty if the next point is safe. The copies' peaks may coincide, though they have not so far.
    std::string lack_of_memory(PackSeries const& series, int copies) const
    {
        auto const lack = [&](char const* place, std::optional<double> each, std::optional<double> room) {
            return each && room && room_needed_mib(copies, *each, settings_.spare_memory) > *room
                       ? fmt::format("{} copies would need {:.0f} MiB, and {} has {:.0f} MiB for them, of which {:g} % "
                                     "is kept spare",
                                     copies, copies * *each, place, *room, 100 * settings_.spare_memory)
                       : "";
        };
        std::string const on_gpu =
            lack("a card", series.each_takes(&PackPoint::gpu_memory_mib), series.points.back().gpu_room_mib);
        return on_gpu.empty() ? lack("the host", series.each_takes(&PackPoint::host_memory_mib), host_room_mib())
                              : on_gpu;
    }

    PackSettings const& settings_;
    Topology topology_;
    int allowed_ = allowed_threads();
};

} // namespace

PackResult pack(PackSettings const& settings)
{
    find_program(settings.command.at(0));
    FoundGpus const found = find_gpus();
    std::ranges::for_each(found.notes, warn);
    std::vector<int> counts =
        settings.gpu_counts.empty() ? std::vector{static_cast<int>(found.gpus.size())} : settings.gpu_counts;
    std::ranges::sort(counts);
    if (counts.back() > std::ssize(found.gpus)) {
        refuse("{} asked for, but this job has {}", counted(counts.back(), "GPU"), found.gpus.size());
    }
    Packer packer(settings);
    if (settings.warms_up) {
        packer.run(spread(found.gpus, std::min(counts.front(), 1)), 1);
    }
    PackResult result{shell_line(settings.command)};
    result.cpu_s = settings.measures_cpu ? packer.time_on_one_core() : settings.cpu_s; // first, since it may fail
    for (int const count : counts) {
        result.series.push_back(packer.sweep(spread(found.gpus, count)));
    }
    return result;
}

} // namespace wirespeed::node
