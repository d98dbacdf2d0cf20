#include "files/trace.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace wirespeed {

void Trace::record(Event event)
{
    std::scoped_lock const lock(mutex_);
    bool const on_device = !event.track.empty();
    if (event.is_async) { // on the first track that it has to itself
        auto free = std::ranges::find_if(async_ends_, [&](Clock::time_point end) { return end <= event.start; });
        free = free != async_ends_.end() ? free : async_ends_.emplace(free);
        *free = event.start + event.duration;
        event.track = fmt::format("in flight {}", free - async_ends_.begin());
    } else if (!on_device) {
        event.track =
            fmt::format("thread {}", threads_.emplace(std::this_thread::get_id(), threads_.size()).first->second);
    }
    events_.push_back({std::move(event), on_device});
}

std::string Trace::to_json() const
{
    using Microseconds = std::chrono::duration<double, std::micro>;
    std::scoped_lock const lock(mutex_);
    nlohmann::json entries = {{{"ph", "M"}, {"name", "process_name"}, {"pid", 1}, {"args", {{"name", "wirespeed"}}}}};
    std::map<std::string, std::size_t> tracks;
    for (auto const& [event, on_device] : events_) {
        auto const [track, is_new] = tracks.emplace(event.track, tracks.size() + 1);
        if (is_new) {
            entries.push_back({{"ph", "M"},
                               {"name", "thread_name"},
                               {"pid", 1},
                               {"tid", track->second},
                               {"args", {{"name", event.track}}}});
        }
        entries.push_back({{"ph", "X"},
                           {"name", event.name},
                           {"cat", on_device ? "device" : "host"},
                           {"pid", 1},
                           {"tid", track->second},
                           {"ts", Microseconds(event.start - origin_).count()},
                           {"dur", Microseconds(event.duration).count()}});
        if (event.bytes > 0) {
            entries.back()["args"] = {{"bytes", event.bytes}};
        }
    }
    return nlohmann::json{{"displayTimeUnit", "ms"}, {"traceEvents", std::move(entries)}}.dump(
        -1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::vector<Trace::Total> Trace::totals() const
{
    std::scoped_lock const lock(mutex_);
    std::vector<Total> totals;
    for (Recorded const& recorded : events_) {
        auto total = std::ranges::find_if(
            totals, [&](Total const& t) { return t.name == recorded.event.name && t.on_device == recorded.on_device; });
        if (total == totals.end()) {
            total = totals.insert(total, {recorded.event.name, recorded.on_device, 0, {}});
        }
        ++total->calls;
        total->duration += recorded.event.duration;
    }
    return totals;
}

} // namespace wirespeed
