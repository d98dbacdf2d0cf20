#pragma once

#include "node/telemetry/gpu.hpp"

#include <functional>
#include <set>

namespace wirespeed::node {

/// Tells the job's share of one GPU's memory from that of others.
///
/// In a container the driver may give the host's pids, which match nothing there, or a stranger. So until one of the
/// job's processes has shown up in the list, its absence proves nothing, and the share is unknown rather than zero.
class Attribution {
  public:
    /// Notes who was there before the job.
    void set_baseline(GpuState const& state, std::function<bool(pid_t)> const& is_ours);

    /// Fills in our memory, others' memory, and the number of other processes.
    void apply(GpuState& state, std::function<bool(pid_t)> const& is_ours);

  private:
    std::set<pid_t> there_before_;
    std::set<pid_t> ours_; ///< in the last list; one that is ending is still listed, but no longer looks like ours
    bool has_seen_job_ = false;
    bool tells_memory_ = true;
};

/// The same where there is no job.
void attribute_to_others(GpuState& state);

/// False where a local process that has `pid` cannot be the one that a GPU's driver means by it: in a container, if it
/// has no GPU open.
bool may_be_gpu_client(pid_t pid);

} // namespace wirespeed::node
