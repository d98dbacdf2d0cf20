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

void Timeline::restart(EventSink* sink, cudaStream_t stream, std::string const& track)
{
    sink_ = sink;
    stream_ = stream;
    track_ = track;
    used_ = 0;
    if (sink != nullptr) {
        origin_time_ = Clock::now();
        check(cudaEventRecord(origin_.get(), idle_stream_.get()), "timing a stage");
    }
}

void Timeline::begin(std::string const& name, std::size_t bytes)
{
    if (sink_ == nullptr) {
        return;
    }
    Span& span = used_ < spans_.size() ? spans_[used_] : spans_.emplace_back();
    span.event = {.name = name, .track = track_, .bytes = bytes};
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
    check(cudaEventSynchronize(origin_.get()), "timing a stage");
    for (Span& span : std::span(spans_).first(std::exchange(used_, 0))) {
        span.event.start = origin_time_ + between(origin_, span.start);
        span.event.duration = between(span.start, span.stop);
        sink_->record(span.event);
    }
}

} // namespace wirespeed::cuda
