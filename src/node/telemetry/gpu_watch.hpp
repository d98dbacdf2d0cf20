#pragma once

#include "core/scope.hpp"
#include "node/telemetry/gpu.hpp"

#include <functional>

namespace wirespeed::node {

/// Reads GPUs without ever waiting long for them. Each has one thread for good, so a call that hangs in the driver
/// holds up neither the caller nor the other cards, and no more calls pile up behind it.
class GpuWatch {
  public:
    struct Answer {
        int gpu; ///< among those found
        Clock::time_point time;
        GpuState state;
        bool is_gap = false; ///< the card has been silent for a second or more, and this stands in for its answer
    };

    /// \param search  runs on another thread, since it too may hang
    explicit GpuWatch(std::function<FoundGpus()> search);
    GpuWatch(GpuWatch const&) = delete;
    GpuWatch& operator=(GpuWatch const&) = delete;
    ~GpuWatch();

    /// Null if the search has not ended by then.
    FoundGpus const* found(Clock::time_point deadline) const;

    /// Asks each card that is not still busy, and gives what has arrived by the deadline, late answers included.
    std::vector<Answer> read(Depth depth, std::vector<pid_t> job, Clock::time_point deadline);

  private:
    struct Shared;
    std::shared_ptr<Shared> shared_; ///< a thread that hangs keeps it alive
};

} // namespace wirespeed::node
