#pragma once

#include "backend/backend.hpp"

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace wirespeed {

/// Lends a device's workspaces. It makes one only when the others are busy, up to `Device::frames_in_flight`.
class WorkspacePool {
  public:
    using Lease = std::unique_ptr<Workspace, std::function<void(Workspace*)>>;

    explicit WorkspacePool(Device& device) : device_(device) {}

    /// Waits until one is free, or else gives null. A caller that holds one already must not wait.
    Lease borrow(bool may_wait = true);

  private:
    Device& device_;
    std::mutex mutex_;
    std::condition_variable returned_;
    std::vector<std::unique_ptr<Workspace>> all_;
    std::vector<Workspace*> idle_;
};

} // namespace wirespeed
