#include "node/sweeps/power_sweep.hpp"

#include "core/check.hpp"
#include "core/log.hpp"
#include "node/monitor/monitor.hpp"
#include "node/sweeps/limit_guard.hpp"

#include <fmt/ranges.h>

#include <cmath>

namespace wirespeed::node {
namespace {

void check_unused(Gpu& gpu)
{
    GpuInfo const& info = gpu.info();
    if (info.uuid != info.board) {
        refuse("{} is a MIG instance, and its card's limit binds the other instances too", info.uuid);
    }
    GpuState const state = gpu.read(Depth::with_energy, {});
    std::optional<double> const used = state.readings[Quantity::memory_used].value;
    if (!state.processes && !used) {
        refuse("it is not known whether others use {}: {}", info.uuid, state.why_no_processes);
    }
    // The driver's list may leave out other containers, so the memory counts too. Unlisted, AMD's driver holds some.
    bool const has_reserve_apart = state.readings[Quantity::memory_reserved].value.has_value();
    if ((state.processes && !state.processes->empty()) || used > (has_reserve_apart ? 128 : 1024)) {
        refuse("others are using {} ({:.0f} MiB), and a limit would bind them too", info.uuid, used.value_or(0));
    }
}

} // namespace

std::vector<double> limits_to_sweep(Gpu& gpu, std::vector<double> asked)
{
    PowerLimits const range = gpu.power_limits();
    for (double const watts : asked) {
        if (watts < range.least || watts > range.most) {
            refuse("{} takes limits from {} to {} W, not {}", gpu.info().uuid, range.least, range.most, watts);
        }
    }
    if (asked.empty()) {
        constexpr int count = 8;
        double const least = std::ceil(std::max(range.least, range.most / 4)); // some cards claim to go down to nothing
        for (int step = 0; step < count; ++step) {
            asked.push_back(std::round(std::lerp(std::floor(range.most), least, step / (count - 1.0))));
        }
    }
    return asked;
}

std::vector<PowerPoint> sweep_power(PowerSweep const& sweep)
{
    check_unused(*sweep.gpu);
    // The signal's callback comes first, so that no moment is left in which the guard has none.
    std::mutex guarding;
    std::optional<LimitGuard> guard;
    std::stop_callback const on_stop(sweep.stop, [&] {
        std::scoped_lock const lock(guarding);
        if (guard) {
            guard->restore();
        }
    });
    std::unique_lock lock(guarding);
    if (sweep.stop.stop_requested()) {
        fail("the sweep was stopped");
    }
    guard.emplace(*sweep.gpu);
    lock.unlock();

    std::vector<PowerPoint> points;
    for (double const watts : sweep.limits_w) {
        // One of its own for the monitor, whose thread may still be in the driver when the guard needs the card.
        Monitor monitor({.subject = Subject::self, .interval_s = 0.1, .gpus = [uuid = sweep.gpu->info().uuid] {
                             return find_gpus_among({uuid});
                         }});
        if (points.empty()) {
            sweep.measure();
        }
        double const read_back = guard->set(watts);
        Clock::time_point const start = Clock::now();
        PowerPoint& point = points.emplace_back(PowerPoint{watts, sweep.measure()});
        double const lasted_s = std::chrono::duration<double>(Clock::now() - start).count();
        Run const run = monitor.finish();
        bool const is_shared = !run.gpus.empty() && run.gpus.front().is_shared();
        if (!run.gpus.empty()) { // of the second half, since a reading may be a mean over the last second
            point.draw_w = run.gpus.front()[Quantity::power].mean(run.elapsed_s - lasted_s / 2);
        }
        if (std::abs(read_back - watts) > 0.5) {
            point.flaw = fmt::format("the card ignored the limit: it reads back as {} W", read_back);
        } else if (point.draw_w > 1.05 * watts) {
            point.flaw = fmt::format("the card ignored the limit: it drew {:.0f} W", *point.draw_w);
        } else {
            point.flaw = fmt::format("{}", fmt::join(run.disturbances(), "; "));
        }
        if (sweep.on_point) {
            sweep.on_point(point);
        }
        if (is_shared) {
            warn("the sweep stops here, since another job has come to the card");
            break;
        }
    }
    if (!guard->restore()) {
        fail("the card is left at another limit than it had");
    }
    return points;
}

std::string power_limit_unit(GpuInfo const* gpu, double watts)
{
    std::string const card = gpu != nullptr ? fmt::format(" -i {}", gpu->uuid) : "";
    // Without persistence mode, the driver unloads when it is idle and forgets the limit.
    std::string const commands =
        gpu != nullptr && gpu->vendor == "AMD"
            ? fmt::format("ExecStart=/bin/sh -c 'echo {:.0f} | tee /sys/bus/pci/devices/{}/hwmon/hwmon*/power1_cap'",
                          watts * 1e6, gpu->pci_address)
            : fmt::format("ExecStart=/usr/bin/nvidia-smi{0} -pm 1\nExecStart=/usr/bin/nvidia-smi{0} -pl {1:g}", card,
                          watts);
    return fmt::format("[Unit]\nDescription=GPU power limit of {:g} W\nAfter=nvidia-persistenced.service\n\n"
                       "[Service]\nType=oneshot\nRemainAfterExit=yes\n{}\n\n[Install]\nWantedBy=multi-user.target",
                       watts, commands);
}

} // namespace wirespeed::node
