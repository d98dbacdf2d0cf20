#pragma once

#include <algorithm>
#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <utility>

namespace wirespeed {

/// Keeps the few most recently used values. An evicted value lives on while someone holds it. Thread-safe.
template <class Key, class Value>
class RecentCache {
  public:
    explicit RecentCache(std::size_t capacity) : capacity_(capacity) {}

    /// The value under `key`. If there is none, `make()` returns a smart pointer to it, while other callers wait.
    template <class Make>
    std::shared_ptr<Value> get(Key const& key, Make const& make)
    {
        std::scoped_lock const lock(mutex_);
        if (auto const found = std::ranges::find(entries_, key, &Entry::first); found != entries_.end()) {
            entries_.splice(entries_.begin(), entries_, found);
        } else {
            if (entries_.size() == capacity_) {
                entries_.pop_back();
            }
            entries_.emplace_front(key, make());
        }
        return entries_.front().second;
    }

  private:
    using Entry = std::pair<Key, std::shared_ptr<Value>>;

    std::size_t capacity_;
    std::mutex mutex_;
    std::list<Entry> entries_; ///< newest first
};

} // namespace wirespeed
