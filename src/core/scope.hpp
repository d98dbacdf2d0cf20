#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace wirespeed {

using Clock = std::chrono::steady_clock;

/// One finished stage.
struct Event {
    std::string name;  ///< the stage, then the plane if it has one: "deconvolve U"
    std::string track; ///< a device's stream; empty for the calling thread
    Clock::time_point start;
    Clock::duration duration;
    std::size_t bytes = 0; ///< read, written or copied, for stages that only move data
    bool is_async = false; ///< it need not nest with the others of its track
};

/// Receives events, from any thread.
class EventSink {
  public:
    virtual ~EventSink() = default;
    virtual void record(Event event) = 0;
};

/// Whether a profiler such as Nsight Systems is listening for NVTX ranges.
bool is_profiler_attached();

/// Marks a stage on this thread for as long as it lives: as an NVTX range, and as an event if there is a sink.
class Scope {
  public:
    Scope(EventSink* sink, std::string_view stage, std::string_view plane = {});
    Scope(Scope const&) = delete;
    Scope& operator=(Scope const&) = delete;
    ~Scope();

    std::string const& name() const { return event_.name; }
    void count_bytes(std::size_t bytes) { event_.bytes += bytes; }

  private:
    EventSink* sink_;
    Event event_;
};

/// The same for a stage that overlaps others of its thread, or ends on another thread.
class AsyncScope {
  public:
    AsyncScope(EventSink* sink, std::string_view stage);
    AsyncScope(AsyncScope const&) = delete;
    AsyncScope& operator=(AsyncScope const&) = delete;
    ~AsyncScope();

  private:
    EventSink* sink_;
    Event event_;
    std::uint64_t range_ = 0; ///< NVTX's
};

} // namespace wirespeed
