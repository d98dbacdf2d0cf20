#include "workflows/sizing/power.hpp"

#include "core/check.hpp"
#include "core/text.hpp"
#include "node/child.hpp"
#include "node/telemetry/visible.hpp"
#include "runtime/device.hpp"
#include "runtime/devices.hpp"

#include <fmt/ranges.h>

#include <csignal>
#include <set>

namespace wirespeed {
namespace {

double runs_per_second(PowerJob const& job, node::GpuInfo const& gpu)
{
    node::Transcript const said;
    Clock::time_point const start = Clock::now();
    node::Child const child({job.command, node::environment_for(&gpu), "", said.descriptor(), said.descriptor()});
    std::stop_callback const on_stop(job.stop, [&] { child.signal(SIGTERM); });
    if (node::ExitStatus const status = child.wait(); status.code != 0) {
        fail("the job {}: {}", status.describe(), printable(said.text(300)));
    }
    return 1 / std::chrono::duration<double>(Clock::now() - start).count();
}

class ChainLoad {
  public:
    ChainLoad(BenchJob const& job, node::GpuInfo const& gpu)
        : processor_(options_for(job.options, gpu)), frames_(processor_, job.input, job.read),
          chain_(processor_, frames_, job.feeding),
          rules_{.max_duration_s = job.duration_s.value_or(10), .queries = std::numeric_limits<int>::max()}
    {
        if (Device const& device = processor_.device();
            !device.is_cpu() && (device.uuid() != gpu.uuid || processor_.devices().size() > 1)) {
            refuse("--device {} is not the card that is swept, {}", processor_.device_names(), gpu.uuid);
        }
    }

    double frames_per_second()
    {
        node::LoadLog const log = chain_.run(rules_);
        if (!log.failure.empty()) {
            fail("{}", log.failure);
        }
        return log.samples_per_s();
    }

  private:
    static Options options_for(Options options, node::GpuInfo const& gpu)
    {
        if (options.device == "auto") {
            std::vector<DeviceInfo> const devices = list_devices();
            auto const same = std::ranges::find(devices, gpu.uuid, &DeviceInfo::uuid);
            if (same == devices.end()) {
                fail("the chain cannot run on {}; see wirespeed devices, or give a command after \"--\"", gpu.uuid);
            }
            options.device = same->name;
        }
        return options;
    }

    Processor processor_;
    BenchFrames frames_;
    LoadedChain chain_;
    node::LoadRules rules_;
};

std::shared_ptr<node::Gpu> find_gpu(std::string const& name)
{
    node::FoundGpus const found = node::find_gpus();
    if (found.gpus.empty()) {
        fail("{}. Without a GPU, only --from works", found.notes.front());
    }
    node::VisibleGpus const visible = node::choose_visible("--gpu", name, node::names_in_order(found.gpus));
    if (visible.chosen.size() != 1 || !visible.problem.empty()) {
        refuse("{}", visible.problem.empty() ? "--gpu takes one card" : visible.problem);
    }
    return found.gpus[visible.chosen.front()];
}

} // namespace

PowerSweepResult sweep_power(PowerJob const& job)
{
    std::shared_ptr<node::Gpu> const gpu = find_gpu(job.gpu);
    std::vector<double> const limits = node::limits_to_sweep(*gpu, job.limits_w);
    if (std::set(limits.begin(), limits.end()).size() < 3) {
        refuse("a curve needs three different limits");
    }
    if (!job.command.empty()) {
        node::find_program(job.command.front());
    }
    if (!job.applies) {
        refuse("a sweep would set the power limit of {} to {} W in turn, for every user of the card. Give --apply to "
               "do that, or --from FILE to analyse earlier measurements",
               gpu->info().uuid, fmt::join(limits, ", "));
    }
    std::optional<ChainLoad> chain; // made only once the card has been found free, and the limit ours to set
    auto const measure = [&] {
        if (!job.command.empty()) {
            return runs_per_second(job, gpu->info());
        }
        return (chain ? *chain : chain.emplace(job.bench, gpu->info())).frames_per_second();
    };
    return {gpu->info(), node::sweep_power({gpu, limits, measure, job.stop, job.on_point})};
}

} // namespace wirespeed
