#include "node/record/gpu_history.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace wirespeed::node {
namespace {

/// A process's context alone is more, and what the driver charges to nobody is far less.
constexpr double least_neighbour_mib = 128;

} // namespace

void GpuHistory::add(double time_s, Readings const& readings, std::optional<double> weight)
{
    std::optional<Readings> mended;
    for (auto const& [quantity, name] : quantities) {
        if (std::optional<double> const value = readings[quantity].value; value && !is_possible(quantity, *value)) {
            ++impossible_values_;
            (mended ? *mended : mended.emplace(readings))[quantity] = Reading::missing("its values are impossible");
        }
    }
    add_possible(time_s, mended ? *mended : readings, weight);
}

bool GpuHistory::is_possible(Quantity quantity, double value) const
{
    auto const is_within = [&](double least, double most) { return value >= least && value <= most; };
    switch (quantity) {
    case Quantity::utilization:
    case Quantity::memory_traffic:
        return is_within(0, 100);
    case Quantity::memory_used:
    case Quantity::memory_reserved:
    case Quantity::memory_ours:
    case Quantity::memory_others:
    case Quantity::memory_free:
        return is_within(0, 1.01 * info.memory_total_mib.value_or(1 << 19));
    case Quantity::power: // a card may ignore a low limit
        return is_within(
            0, std::clamp(2 * series_[Quantity::power_limit].last().value_or(most_card_w), 800.0, most_card_w));
    case Quantity::power_limit:
        return is_within(0, most_card_w);
    case Quantity::temperature:
        return is_within(-40, 150);
    case Quantity::core_clock:
    case Quantity::memory_clock:
        return is_within(0, 20'000);
    default: // monitors mark "no value" by numbers beyond these
        return is_within(0, quantity == Quantity::energy ? 1e14 : 1e9);
    }
}

void GpuHistory::add_possible(double time_s, Readings const& readings, std::optional<double> weight)
{
    double const since_s = std::max(time_s, 0.0) - std::exchange(latest_s_, std::max(time_s, 0.0));
    double const step_s = std::max(since_s, 0.0);
    bool const is_gap = sampling_.is_gap(step_s);
    clock_leaps_ += sampling_.is_gap(std::abs(since_s)) ? 1 : 0;
    energy_.add(step_s, is_gap, readings);
    watch_neighbours(time_s, readings);
    if (time_s < 0) {
        used_before_mib_ = readings[Quantity::memory_used].value;
        return;
    }

    double const share = weight.value_or(is_gap ? sampling_.usual_step_s : step_s);
    bool has_any = false;
    for (auto const& [quantity, name] : quantities) {
        Reading const& reading = readings[quantity];
        series_[quantity].add(time_s, reading.value, share);
        has_any = has_any || reading.value;
        if (!reading.value && !reading.remark.empty()) {
            explain_missing(quantity, reading.remark);
        }
    }
    ++samples_;
    gap_s_ += has_any && !is_gap ? 0 : step_s;
    latest_answer_s_ = has_any ? time_s : latest_answer_s_;
    watch_clocks(readings, share);
}

void GpuHistory::watch_clocks(Readings const& readings, double weight)
{
    constexpr double least_slowing_c = 80; // cards begin to lower their clocks from 83 to 90 °C
    weight_ += weight;
    double const reasons = readings[Quantity::throttle_reasons].value.value_or(0);
    for (std::size_t index = 0; index < throttles.size(); ++index) {
        throttled_weights_[index] += throttles[index].is_among(reasons) ? weight : 0;
    }
    if (std::optional<double> const clock_mhz = readings[Quantity::core_clock].value) {
        best_clock_mhz_ = std::max(best_clock_mhz_, *clock_mhz);
        bool const is_hot = readings[Quantity::temperature].value >= least_slowing_c;
        bool const has_work = readings[Quantity::utilization].value.value_or(100) > 20;
        hot_and_slow_weight_ += is_hot && has_work && *clock_mhz < 0.75 * best_clock_mhz_ ? weight : 0;
    }
}

void GpuHistory::explain_missing(Quantity quantity, std::string const& reason)
{
    if (reasons_[quantity] != reason) {
        reasons_[quantity] = reason;
        is_called_lost_ = is_called_lost_ || reason.find("is lost") != std::string::npos;
    }
}

std::optional<double> GpuHistory::lost_after_s(double elapsed_s) const
{
    bool const has_fallen_silent = latest_answer_s_ && samples_ > 2 && sampling_.is_gap(elapsed_s - *latest_answer_s_);
    return is_called_lost_ || has_fallen_silent ? std::optional(latest_answer_s_.value_or(0)) : std::nullopt;
}

bool GpuHistory::is_idle() const
{
    std::optional<double> const busiest = series_[Quantity::utilization].peak();
    return busiest && *busiest <= 2 && job_memory().value < least_neighbour_mib;
}

void GpuHistory::thin()
{
    for (auto const& [quantity, name] : quantities) {
        bool const is_read_in_parts =
            quantity == Quantity::memory_used || quantity == Quantity::memory_ours || quantity == Quantity::power;
        series_[quantity].thin(is_read_in_parts ? Series::fewest_for_trends : 1);
    }
}

void GpuHistory::watch_neighbours(double time_s, Readings const& readings)
{
    // While the job takes or frees memory, the card's figure and the process's are out of step.
    std::optional<double> const ours = readings[Quantity::memory_ours].value;
    if (ours > 0 && ours == series_[Quantity::memory_ours].last()) {
        steady_others_mib_ = std::max(steady_others_mib_, readings[Quantity::memory_others].value);
    }
    if (!shared_since_s_ &&
        (readings[Quantity::other_processes].value > 0 || steady_others_mib_ > least_neighbour_mib)) {
        shared_since_s_ = std::max(time_s, 0.0);
    }
}

Reading GpuHistory::job_memory() const
{
    if (std::optional<double> const ours = series_[Quantity::memory_ours].peak()) {
        return {ours, "measured by process"};
    }
    std::optional<double> const used = series_[Quantity::memory_used].peak();
    if (!used) {
        return Reading::missing("there is no reading of the memory");
    }
    if (!used_before_mib_) {
        return {used, "an estimate: all that was used on the card"};
    }
    if (*used <= *used_before_mib_) {
        return Reading::missing("it cannot be attributed, and the card's use did not rise");
    }
    return {*used - *used_before_mib_, "an estimate: the rise in the card's use, since it cannot be attributed"};
}

std::optional<Fit> GpuHistory::fit() const
{
    std::optional<double> const job = job_memory().value;
    if (!(job >= least_neighbour_mib) || !info.memory_total_mib || info.is_partitioned) {
        return std::nullopt;
    }
    // Where there are no neighbours, what the driver charges to no process comes with each job.
    double const overhead = is_shared() ? 0 : steady_others_mib_.value_or(0);
    double const each = *job + overhead;
    double const room = *info.memory_total_mib - series_[Quantity::memory_reserved].peak().value_or(0) -
                        neighbours_mib().value_or(0) + overhead;
    return Fit{each, room};
}

double GpuHistory::share_throttled(Throttle const& throttle) const
{
    auto const index = std::ranges::find(throttles, throttle.bit, &Throttle::bit) - throttles.begin();
    return weight_ > 0 ? throttled_weights_.at(index) / weight_ : 0;
}

} // namespace wirespeed::node
