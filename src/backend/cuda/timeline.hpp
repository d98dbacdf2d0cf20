#pragma once

#include "backend/cuda/runtime.hpp"
#include "core/scope.hpp"

#include <string>
#include <vector>

namespace wirespeed::cuda {

/// Times the stages of a frame in its stream, and reports them on the host's clock.
class Timeline {
  public:
    Timeline(cudaStream_t stream, std::string track);

    /// Starts a frame, on an idle stream. Without a sink, the other calls do nothing.
    void restart(EventSink* sink);

    void begin(std::string const& name, std::size_t bytes = 0);
    void end();

    /// Once the stream is idle again.
    void report();

  private:
    struct Span {
        Event event;
        DeviceEvent start = new_event();
        DeviceEvent stop = new_event();
    };

    cudaStream_t stream_;
    std::string track_;
    EventSink* sink_ = nullptr;
    std::vector<Span> spans_; ///< kept from frame to frame
    std::size_t used_ = 0;
    Clock::time_point first_start_;
};

} // namespace wirespeed::cuda
