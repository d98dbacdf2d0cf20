#pragma once

#include "core/scope.hpp"

#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace wirespeed {

/// Collects events, to give them as a profile or as totals. Thread-safe.
class Trace final : public EventSink {
  public:
    struct Total {
        std::string name;
        bool on_device;
        int calls;
        Clock::duration duration;
    };

    void record(Event event) override;

    /// In Chrome's trace-event format, which Perfetto opens. Each thread and each device stream is a track.
    std::string to_json() const;

    /// For each name, apart for host and device, in the order of their first events.
    std::vector<Total> totals() const;

  private:
    struct Recorded {
        Event event;
        bool on_device;
    };

    Clock::time_point origin_ = Clock::now();
    mutable std::mutex mutex_;
    std::vector<Recorded> events_;
    std::map<std::thread::id, std::size_t> threads_;
    std::vector<Clock::time_point>
        async_ends_; ///< of the last event on each of their tracks ///< numbered as they turn up
};

} // namespace wirespeed
