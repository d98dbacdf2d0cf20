#pragma once

#include "core/scope.hpp"

#include <mutex>
#include <vector>

namespace wirespeed {

/// Passes a Processor's events to those who watch it: the caller's own sink, and a monitor. Thread-safe.
class Observers final : public EventSink {
  public:
    /// The stages of one frame within a back end.
    ///
    /// Timing them on a GPU takes the frame off its graph, which would slow the job that is being measured. So for a
    /// monitor alone, fewer and fewer frames are timed, and each of the others counts as the last one that was.
    class Stages final : private EventSink {
      public:
        Stages(Observers& observers, bool is_timing_free);
        Stages(Stages const&) = delete;
        Stages& operator=(Stages const&) = delete;
        ~Stages() override;

        /// Null if this frame is not to be timed.
        EventSink* sink() { return is_timed_ ? this : nullptr; }

      private:
        void record(Event event) override;

        Observers& observers_;
        bool is_timed_;
        std::vector<Event> events_;
    };

    /// \param own  may be null
    explicit Observers(EventSink* own) : own_(own) {}
    Observers(Observers const&) = delete;
    Observers& operator=(Observers const&) = delete;
    ~Observers() override;

    void record(Event event) override;

  private:
    bool is_due();

    EventSink* own_;
    std::mutex mutex_;
    long frames_ = 0;
    long next_timed_frame_ = 0;
    std::vector<Event> last_timed_;
};

} // namespace wirespeed
