#include "runtime/gpu/timeline.hpp"

#include <utility>

namespace wirespeed::gpu {

Timeline::Timeline(Driver& driver) : driver_(driver), idle_stream_(driver.new_stream()), origin_(driver.new_event()) {}

void Timeline::restart(EventSink* sink, Stream& stream, std::string const& track)
{
    sink_ = sink;
    stream_ = &stream;
    track_ = track;
    used_ = 0;
    if (sink != nullptr) {
        origin_time_ = Clock::now();
        idle_stream_->record(*origin_);
    }
}

void Timeline::begin(std::string const& name, std::size_t bytes)
{
    if (sink_ == nullptr) {
        return;
    }
    if (used_ == spans_.size()) {
        spans_.push_back({.start = driver_.new_event(), .stop = driver_.new_event()});
    }
    Span& span = spans_[used_];
    span.event = {.name = name, .track = track_, .bytes = bytes};
    stream_->record(*span.start);
}

void Timeline::end()
{
    if (sink_ != nullptr) {
        stream_->record(*spans_[used_++].stop);
    }
}

void Timeline::report()
{
    origin_->wait();
    for (Span& span : std::span(spans_).first(std::exchange(used_, 0))) {
        span.event.start = origin_time_ + span.start->since(*origin_);
        span.event.duration = span.stop->since(*span.start);
        sink_->record(span.event);
    }
}

} // namespace wirespeed::gpu
