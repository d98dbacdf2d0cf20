#include "core/monitor_link.hpp"

#include "core/abstract_socket.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <sstream>

namespace wirespeed {

using namespace std::chrono_literals;

std::vector<StageSum> parse_stage_sums(std::string const& message)
{
    std::vector<StageSum> sums;
    std::istringstream lines(message);
    for (std::string line; std::getline(lines, line);) {
        std::istringstream words(line);
        StageSum sum;
        auto const duration = [&] {
            Clock::rep ticks = 0;
            words >> ticks;
            return Clock::duration(ticks);
        };
        sum.start += duration();
        sum.end += duration();
        sum.busy = duration();
        sum.longest = duration();
        if (words >> sum.calls >> sum.timed_calls >> sum.bytes >> sum.on_device >> std::ws &&
            std::getline(words, sum.name)) {
            sums.push_back(std::move(sum));
        }
    }
    return sums;
}

MonitorLink& MonitorLink::instance()
{
    static auto& link = *new MonitorLink; // never destroyed, since a static Processor may still flush it
    return link;
}

MonitorLink::MonitorLink()
{
    if (char const* const address = std::getenv(variable)) {
        connect(address);
    }
}

std::string MonitorLink::connect(std::string address)
{
    std::scoped_lock const lock(mutex_);
    send(0);
    if (socket_ < 0 && !address.empty()) {
        socket_ = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
        timeval const patience{.tv_usec = 200'000};
        setsockopt(socket_, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
    }
    is_connected_ = socket_ >= 0 && !address.empty();
    connected_ = next_message_ = Clock::now();
    return std::exchange(address_, std::move(address));
}

void MonitorLink::add(Event const& event, bool is_timed)
{
    if (!is_connected_) {
        return;
    }
    std::scoped_lock const lock(mutex_);
    bool const on_device = !event.track.empty();
    StageSum& sum = sums_[{event.name, on_device}];
    if (sum.calls++ == 0) {
        sum.start = event.start;
    }
    sum.start = std::min(sum.start, event.start);
    sum.end = std::max(sum.end, event.start + event.duration);
    sum.timed_calls += is_timed ? 1 : 0;
    sum.busy += event.duration;
    sum.longest = std::max(sum.longest, event.duration);
    sum.bytes += event.bytes;

    if (Clock::time_point const now = Clock::now(); now >= next_message_) {
        send(MSG_DONTWAIT);
        // Fine for a short job, and yet few rows for a long one.
        next_message_ = now + std::clamp<Clock::duration>((now - connected_) / 100, 100ms, 5s);
    }
}

void MonitorLink::flush()
{
    std::scoped_lock const lock(mutex_);
    send(0);
}

void MonitorLink::send(int flags)
{
    if (sums_.empty()) {
        return;
    }
    std::string message;
    for (auto const& [key, sum] : sums_) {
        message += fmt::format("{} {} {} {} {} {} {} {:d} {}\n", sum.start.time_since_epoch().count(),
                               sum.end.time_since_epoch().count(), sum.busy.count(), sum.longest.count(), sum.calls,
                               sum.timed_calls, sum.bytes, key.second, key.first);
    }
    AbstractAddress const monitor(address_);
    if (sendto(socket_, message.data(), message.size(), flags | MSG_NOSIGNAL, monitor.get(), monitor.size()) < 0) {
        if (errno == EAGAIN || errno == EINTR) {
            return; // they go with the next message
        }
        is_connected_ = false;
    }
    sums_.clear();
}

} // namespace wirespeed
