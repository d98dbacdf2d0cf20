#include "engine/device_queue.hpp"

#include <algorithm>
#include <utility>

namespace wirespeed {

void DeviceQueue::submit(Task& task)
{
    for (bool has_started = false; !has_started;) {
        make_room();
        if (device_.is_cpu() && threads_.count() > 1) {
            threads_.run([&] { has_started = try_start(task); });
        } else {
            has_started = try_start(task);
        }
    }
}

std::exception_ptr DeviceQueue::finish(Task& task) noexcept
{
    std::unique_lock lock(mutex_);
    if (std::ranges::count(started_, &task) > 0) {
        collect(task, lock);
    }
    changed_.wait(lock, [&] { return task.workspace_ == nullptr; });
    return task.failure_;
}

void DeviceQueue::make_room()
{
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return has_room() || !started_.empty(); });
    if (!has_room()) {
        collect(*started_.front(), lock);
    }
}

bool DeviceQueue::try_start(Task& task)
{
    std::unique_lock lock(mutex_);
    if (!has_room()) { // another thread was quicker
        return false;
    }
    if (idle_.empty()) {
        idle_.push_back(workspaces_.emplace_back(device_.new_workspace()).get());
    }
    task.workspace_ = idle_.back();
    idle_.pop_back();
    lock.unlock();
    try {
        task.start(*task.workspace_);
    } catch (...) {
        lock.lock();
        release(task);
        throw;
    }
    lock.lock();
    started_.push_back(&task);
    changed_.notify_all();
    return true;
}

void DeviceQueue::collect(Task& task, std::unique_lock<std::mutex>& lock)
{
    std::erase(started_, &task);
    lock.unlock();
    try {
        task.collect(*task.workspace_);
    } catch (...) { // it is for the task's owner, who may be another thread
        task.failure_ = std::current_exception();
    }
    lock.lock();
    release(task);
}

void DeviceQueue::release(Task& task)
{
    idle_.push_back(std::exchange(task.workspace_, nullptr));
    changed_.notify_all();
}

} // namespace wirespeed
