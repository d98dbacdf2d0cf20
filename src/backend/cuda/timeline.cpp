#include "backend/cuda/timeline.hpp"

#include <utility>

namespace wirespeed::cuda {
namespace {

Clock::duration between(DeviceEvent const& start, DeviceEvent const& stop)
{
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()), "timing a stage");
    return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<float, std::milli>(milliseconds));
}

} // namespace

Timeline::Timeline(cudaStream_t stream, std::string track) : stream_(stream), track_(std::move(track)) {}

void Timeline::restart(EventSink* sink)
{
    sink_ = sink;
    used_ = 0;
}

void Timeline::begin(std::string const& name, std::size_t bytes)
{
    if (sink_ == nullptr) {
        return;
    }
    Span& span = used_ < spans_.size() ? spans_[used_] : spans_.emplace_back();
    span.event = {.name = name, .track = track_, .bytes = bytes};
    if (used_ == 0) { // an idle stream reaches its first event within microseconds, which ties the two clocks
        first_start_ = Clock::now();
    }
    check(cudaEventRecord(span.start.get(), stream_), "timing a stage");
}

void Timeline::end()
{
    if (sink_ != nullptr) {
        check(cudaEventRecord(spans_[used_++].stop.get(), stream_), "timing a stage");
    }
}

void Timeline::report()
{
    for (Span& span : std::span(spans_).first(std::exchange(used_, 0))) {
        span.event.start = first_start_ + between(spans_.front().start, span.start);
        span.event.duration = between(span.start, span.stop);
        sink_->record(span.event);
    }
}

} // namespace wirespeed::cuda
