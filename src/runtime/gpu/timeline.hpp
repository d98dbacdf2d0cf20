#pragma once

#include "core/scope.hpp"
#include "runtime/gpu/driver.hpp"

#include <string>
#include <vector>

namespace wirespeed::gpu {

/// Times the stages of a frame in its stream, and reports them on the host's clock.
class Timeline {
  public:
    explicit Timeline(Driver& driver);

    /// Starts a frame. Without a sink, the other calls do nothing.
    void restart(EventSink* sink, Stream& stream, std::string const& track);

    void begin(std::string const& name, std::size_t bytes = 0);
    void end();

    /// Once the frame has finished.
    void report();

    /// Adds to the bytes of the stage that ended last.
    void count_bytes(std::size_t bytes) { spans_[used_ - 1].event.bytes += bytes; }

  private:
    struct Span {
        wirespeed::Event event;
        std::unique_ptr<Event> start;
        std::unique_ptr<Event> stop;
    };

    Driver& driver_;
    Stream* stream_ = nullptr;
    std::string track_;
    EventSink* sink_ = nullptr;
    std::vector<Span> spans_; ///< kept from frame to frame
    std::size_t used_ = 0;

    // An idle stream reaches an event within microseconds, which ties the two clocks.
    std::unique_ptr<Stream> idle_stream_;
    std::unique_ptr<Event> origin_;
    Clock::time_point origin_time_;
};

} // namespace wirespeed::gpu
