#include "chain/workspace_pool.hpp"

namespace wirespeed {

WorkspacePool::Lease WorkspacePool::borrow(bool may_wait)
{
    std::unique_lock lock(mutex_);
    if (idle_.empty() && std::ssize(all_) < device_.frames_in_flight()) {
        idle_.push_back(all_.emplace_back(device_.new_workspace()).get());
    }
    if (idle_.empty() && !may_wait) {
        return nullptr;
    }
    returned_.wait(lock, [&] { return !idle_.empty(); });
    Workspace* const lent = idle_.back();
    idle_.pop_back();
    return {lent, [this](Workspace* workspace) {
                std::scoped_lock const return_lock(mutex_);
                idle_.push_back(workspace);
                returned_.notify_one();
            }};
}

} // namespace wirespeed
