#pragma once

#include "runtime/device.hpp"

#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <vector>

namespace wirespeed {

/// The frames on one device, and the few workspaces that they take turns in. Thread-safe.
///
/// It cannot deadlock, because a thread that has a workspace never waits for another thread. One that finds none free
/// collects the oldest frame itself, whoever submitted it; and on the CPU it joins the job's threads before it takes
/// one.
class DeviceQueue {
  public:
    /// It must stay in place from `submit` until `finish`.
    class Task {
      public:
        virtual ~Task() = default;

      private:
        friend class DeviceQueue;

        /// Any thread may be the one to call these. `collect` takes the result out of the workspace.
        virtual void start(Workspace& workspace) = 0;
        virtual void collect(Workspace& workspace) = 0;

        Workspace* workspace_ = nullptr; ///< while it is on the device
        std::exception_ptr failure_;
    };

    DeviceQueue(Device& device, Threads& threads) : device_(device), threads_(threads) {}

    /// Returns once the task has started. If it throws, the task has left the queue.
    void submit(Task& task);

    /// Returns once the task has left the queue, with what its `collect` threw.
    std::exception_ptr finish(Task& task) noexcept;

  private:
    bool has_room() const { return !idle_.empty() || std::ssize(workspaces_) < device_.frames_in_flight(); }
    void make_room();
    bool try_start(Task& task);
    void collect(Task& task, std::unique_lock<std::mutex>& lock);
    void release(Task& task);

    Device& device_;
    Threads& threads_;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<std::unique_ptr<Workspace>> workspaces_;
    std::vector<Workspace*> idle_;
    std::deque<Task*> started_; ///< that no thread is collecting yet; the oldest first
};

} // namespace wirespeed
