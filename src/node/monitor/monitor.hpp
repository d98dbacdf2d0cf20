#pragma once

#include "node/monitor/stage_inbox.hpp"
#include "node/record/run.hpp"
#include "node/telemetry/attribution.hpp"
#include "node/telemetry/gpu_watch.hpp"

#include <list>
#include <mutex>
#include <thread>

namespace wirespeed::node {

enum class Subject {
    children, ///< those that `Monitor::start` starts, with all that they start
    self,     ///< this process and its descendants
    node,     ///< the GPUs alone
};

struct MonitorSettings {
    Subject subject = Subject::children;
    std::string name;
    std::string command;
    /// Between samples. If not given: 0.1 for the first ten minutes, which suits a short job, and then 1.
    std::optional<double> interval_s;
    std::function<FoundGpus()> gpus = find_gpus;
};

/// Samples a job and its GPUs on a thread of its own, from its construction until `finish`. A driver that hangs costs
/// the job less than a second in all, and a recorder that fails is dropped with a warning: the job comes first.
class Monitor {
  public:
    /// \param recorders  are told all that the result of `finish` is; they must outlive this
    explicit Monitor(MonitorSettings settings, std::vector<Recorder*> recorders = {});
    Monitor(Monitor const&) = delete;
    Monitor& operator=(Monitor const&) = delete;
    ~Monitor();

    /// It lives as long as this does.
    Child const& start(Command command);

    /// For a MonitorLink in this process; children are told it anyway.
    std::string const& address() const { return inbox_.address(); }

    Run finish(std::optional<ExitStatus> status = {});

  private:
    void work();
    void stop_working();
    bool wait_until(Clock::time_point time);
    void sample(Depth depth, Clock::duration patience, bool scans);
    bool has_gpus(Clock::time_point deadline);
    void record(GpuWatch::Answer answer);
    void record_stages();
    void tell(std::function<void(Recorder&)> const& news);
    double seconds_at(Clock::time_point time) const;

    MonitorSettings settings_;
    Run run_;
    std::vector<Recorder*> recorders_;
    GpuWatch watch_;
    std::optional<std::vector<Attribution>> attributions_; ///< for each GPU, once they have been found
    StageInbox inbox_;
    Descriptor alarm_;
    Clock::time_point origin_;
    double own_cpu_before_s_ = 0;

    std::mutex tree_mutex_;
    std::optional<ProcessTree> tree_;
    std::list<Child> children_;
    std::thread thread_;
};

std::string host_name();

} // namespace wirespeed::node
