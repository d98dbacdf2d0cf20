#include "node/monitor/latest.hpp"

namespace wirespeed::node {

Snapshot Latest::get() const
{
    std::scoped_lock const lock(mutex_);
    return snapshot_;
}

void Latest::begin(JobStart const& start)
{
    std::scoped_lock const lock(mutex_);
    snapshot_.job = start;
}

void Latest::add_note(std::string const& note)
{
    std::scoped_lock const lock(mutex_);
    snapshot_.notes.push_back(note);
}

void Latest::add_gpu(GpuInfo const& gpu)
{
    std::scoped_lock const lock(mutex_);
    snapshot_.gpus.push_back({gpu});
}

void Latest::add_gpu_sample(int gpu, double /*time_s*/, Readings const& readings)
{
    std::scoped_lock const lock(mutex_);
    snapshot_.gpus.at(gpu).readings = readings;
}

void Latest::add_host_sample(double /*time_s*/, HostUse const& use)
{
    std::scoped_lock const lock(mutex_);
    snapshot_.host = use;
}

void Latest::add_stage(StageCalls const& calls)
{
    std::scoped_lock const lock(mutex_);
    snapshot_.stage_s[{calls.name, calls.on_device}] += calls.busy_s;
    snapshot_.frames += calls.name == "frame" ? static_cast<double>(calls.calls) : 0;
}

} // namespace wirespeed::node
