#pragma once

#include "core/scope.hpp"

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wirespeed {

/// The calls of one stage that ended in one stretch of time.
struct StageSum {
    std::string name;
    bool on_device = false;
    Clock::time_point start; ///< of the first call; every process on a node has the same clock
    Clock::time_point end;   ///< of the last
    std::int64_t calls = 0;
    std::int64_t timed_calls = 0; ///< the others count as the last one that was timed
    Clock::duration busy{};
    Clock::duration longest{};
    std::uint64_t bytes = 0;
};

/// The sums in one of a MonitorLink's messages. Lines that are none are left out.
std::vector<StageSum> parse_stage_sums(std::string const& message);

/// Tells the `wirespeed monitor` that this process runs under, if there is one, where the time goes. It sends sums as
/// datagrams, so a monitor that is slow or dead holds nothing up. Thread-safe.
class MonitorLink {
  public:
    /// The environment variable in which a monitor leaves its address for the job.
    static constexpr char const* variable = "WIRESPEED_MONITOR";

    static MonitorLink& instance();

    /// \param address  the name of an abstract Unix socket; empty to disconnect
    /// \return         the address before
    std::string connect(std::string address);
    bool is_connected() const { return is_connected_; }

    void add(Event const& event, bool is_timed = true);

    /// Sends what has been added since the last message.
    void flush();

  private:
    MonitorLink();
    void send(int flags);

    std::atomic<bool> is_connected_ = false;
    std::mutex mutex_;
    std::string address_;
    int socket_ = -1;
    Clock::time_point connected_;
    Clock::time_point next_message_;
    std::map<std::pair<std::string, bool>, StageSum> sums_;
};

} // namespace wirespeed
