#pragma once

#include "node/record/gpu_history.hpp"
#include "node/record/recorder.hpp"

#include <algorithm>
#include <map>

namespace wirespeed::node {

/// All the calls of one stage.
struct Stage {
    std::string name;
    std::int64_t calls = 0;
    std::optional<double> host_s; ///< summed over threads
    std::optional<double> gpu_s;  ///< summed over streams
    double longest_s = 0;
    double bytes = 0;
    bool is_estimated = false; ///< from some of its calls
    double start_s = 0;
    double end_s = 0;

    double time_s() const { return std::max(host_s.value_or(0), gpu_s.value_or(0)); }
};

/// What is known of one job, whichever tool saw it. Its size does not grow with the job's length.
struct Run final : Recorder {
    JobStart start;
    std::string source = "record"; ///< the kind of file that it is from
    double elapsed_s = 0;
    std::optional<JobEnd> ending; ///< absent if it is not known, or the monitor did not live to see it
    bool has_clock = true;        ///< false if the times are assumed
    std::vector<std::string> notes;

    std::vector<GpuHistory> gpus;

    std::optional<HostUse> host; ///< the last sample
    Series host_cores;
    Series host_memory_mib;

    std::optional<double> bytes_to_gpu;
    std::optional<double> bytes_from_gpu;

    /// What was left out besides each GPU's own faults: a log's bad lines, and impossible samples of the host.
    int bad_samples = 0;

    /// Times at which a log stops and goes on later. They are closed up, and are no part of `elapsed_s`.
    int breaks = 0;
    bool tells_of_lost_gpu = false; ///< in a log's line that is no sample

    /// Keeps the figures, but too little for a chart, so that thousands of runs fit in memory.
    void thin();

    /// False for a card that was only in sight: the job's memory is on others alone, or it was idle.
    bool uses(GpuHistory const& gpu) const;

    /// The longest first.
    std::vector<Stage> stages() const;

    std::optional<double> frames() const;

    /// What makes it a poor measurement: others on its GPUs, or throttling that is not just the power limit.
    std::vector<std::string> disturbances() const;

    /// In joules, over the GPUs that it used, each board counted once. It is absent if others' energy would be in it.
    Reading energy() const;
    Reading energy_of(Stage const& stage) const;

    void begin(JobStart const& given) override { start = given; }
    void add_note(std::string const& note) override { notes.push_back(note); }
    void add_gpu(GpuInfo const& gpu) override { gpus.emplace_back(gpu, start.sampling); }
    void add_gpu_sample(int gpu, double time_s, Readings const& readings) override;
    void add_host_sample(double time_s, HostUse const& use) override;
    void add_stage(StageCalls const& calls) override;
    void end(JobEnd const& end) override;

  private:
    struct Tally {
        Stage stage;
        std::array<std::int64_t, 2> calls{}; ///< on the host, and on a GPU
    };

    std::vector<GpuHistory const*> boards() const;
    static bool is_possible(double time_s, HostUse const& use);

    std::map<std::string, Tally> stages_;
    std::pair<double, double> counted_cpu_{}; ///< the time and the CPU seconds up to which `host_cores` goes
};

} // namespace wirespeed::node
