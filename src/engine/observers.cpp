#include "engine/observers.hpp"

#include "core/monitor_link.hpp"

#include <algorithm>

namespace wirespeed {

Observers::Stages::Stages(Observers& observers, bool is_timing_free)
    : observers_(observers), is_timed_(observers.own_ != nullptr || (MonitorLink::instance().is_connected() &&
                                                                     (is_timing_free || observers.is_due())))
{
}

Observers::Stages::~Stages()
{
    MonitorLink& link = MonitorLink::instance();
    if (!link.is_connected()) {
        return;
    }
    std::scoped_lock const lock(observers_.mutex_);
    if (is_timed_) {
        observers_.last_timed_ = std::move(events_);
        return;
    }
    Clock::time_point const now = Clock::now();
    for (Event& event : observers_.last_timed_) {
        event.start = now - event.duration;
        link.add(event, false);
    }
}

void Observers::Stages::record(Event event)
{
    events_.push_back(event);
    observers_.record(std::move(event));
}

Observers::~Observers()
{
    MonitorLink::instance().flush();
}

void Observers::record(Event event)
{
    MonitorLink::instance().add(event);
    if (own_ != nullptr) {
        own_->record(std::move(event));
    }
}

bool Observers::is_due()
{
    constexpr long longest_step = 256;
    std::scoped_lock const lock(mutex_);
    if (frames_++ < next_timed_frame_ && !last_timed_.empty()) {
        return false;
    }
    next_timed_frame_ = frames_ + std::min(frames_ / 8, longest_step);
    return true;
}

} // namespace wirespeed
