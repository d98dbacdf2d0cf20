#pragma once

#include "node/child.hpp"
#include "node/record/sampling.hpp"
#include "node/telemetry/gpu.hpp"
#include "node/telemetry/process_tree.hpp"

#include <cstdint>

namespace wirespeed::node {

struct JobStart {
    std::string name;
    std::string command; ///< as a shell would take it; empty if the node itself is watched
    std::string host;
    std::optional<double> unix_time_s;
    Sampling sampling;
};

struct JobEnd {
    double elapsed_s = 0;
    std::optional<ExitStatus> status;
    std::optional<double> monitor_cpu_s;
};

/// Some calls of one stage, on the host or on a GPU.
struct StageCalls {
    std::string name;
    bool on_device = false;
    double start_s = 0; ///< of the first
    double end_s = 0;   ///< of the last
    std::int64_t calls = 1;
    std::int64_t timed_calls = 1; ///< the rest are estimated from these
    double busy_s = 0;
    double longest_s = 0;
    double bytes = 0;
};

/// Is told what happens in a job, by one thread at a time. Times are seconds since its start; a sample before that
/// shows the GPU without it.
class Recorder {
  public:
    virtual ~Recorder() = default;

    virtual void begin(JobStart const& start) = 0;
    virtual void add_note(std::string const& note) = 0;

    /// GPUs are numbered from 0 as they are added.
    virtual void add_gpu(GpuInfo const& gpu) = 0;
    virtual void add_gpu_sample(int gpu, double time_s, Readings const& readings) = 0;
    virtual void add_host_sample(double time_s, HostUse const& use) = 0;
    virtual void add_stage(StageCalls const& calls) = 0;

    /// About once a second.
    virtual void checkpoint() {}
    virtual void end(JobEnd const& end) = 0;
};

} // namespace wirespeed::node
