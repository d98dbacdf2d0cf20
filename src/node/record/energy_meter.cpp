#include "node/record/energy_meter.hpp"

#include "core/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace wirespeed::node {

void EnergyMeter::add(double step_s, bool is_gap, Readings const& readings)
{
    std::optional<double> const read_w = readings[Quantity::power].value;
    std::optional<double> const before_w = std::exchange(power_w_, read_w);
    limit_w_ = std::max(limit_w_, readings[Quantity::power_limit].value);
    stretch_.seconds += step_s;
    stretch_.longest_step_s = std::max(stretch_.longest_step_s, step_s);
    if (std::optional<double> const watts = read_w ? read_w : before_w; watts && !is_gap) {
        stretch_.powered_s += step_s;
        stretch_.powered_j += *watts * step_s;
        stretch_.least_w = std::min({stretch_.least_w, *watts, before_w.value_or(*watts)});
        stretch_.most_w = std::max({stretch_.most_w, *watts, before_w.value_or(*watts)});
    }

    std::optional<double> const counter_j = readings[Quantity::energy].value;
    if (!counter_j || counter_j == counter_j_) {
        return;
    }
    bool const has_risen = counter_j_ && *counter_j > *counter_j_;
    bool const is_sound = has_risen && explains(*counter_j - *counter_j_);
    was_reset_ = was_reset_ || (counter_j_ && !has_risen);
    unexplained_steps_ += has_risen && !is_sound ? 1 : 0;
    close_stretch(is_sound ? std::optional(*counter_j - *counter_j_) : std::nullopt);
    counter_j_ = counter_j;
}

// A reading of the power may be a mean over the last second, and so lag by that much.
bool EnergyMeter::explains(double counted_j) const
{
    double const least_w = stretch_.most_w > 0 ? (stretch_.is_watched() ? 0.5 : 0.1) * stretch_.least_w : 0;
    double const most_w =
        stretch_.is_watched() ? 1.5 * stretch_.most_w : 1.2 * std::max(limit_w_.value_or(most_card_w), stretch_.most_w);
    return counted_j >= least_w * (stretch_.seconds - 1) && counted_j <= most_w * (stretch_.seconds + 1);
}

void EnergyMeter::close_stretch(std::optional<double> counted_j)
{
    Stretch const closed = std::exchange(stretch_, {});
    total_j_ += counted_j.value_or(closed.powered_j);
    covered_s_ += counted_j ? closed.seconds : closed.powered_s;
    has_counted_ = has_counted_ || counted_j;
    if (counted_j && closed.is_watched()) {
        watched_counted_j_ += *counted_j;
        watched_powered_j_ += closed.powered_j;
        watched_s_ += closed.seconds;
    }
}

Reading EnergyMeter::joules(double elapsed_s) const
{
    double const total = total_j_ + stretch_.powered_j;
    if (elapsed_s < shortest_s) {
        return Reading::missing("the run is too short to measure: that takes a second");
    }
    if (total <= 0) {
        return Reading::missing("there is no reading of energy or power");
    }
    if (double const covered_s = covered_s_ + stretch_.powered_s; covered_s < 0.95 * elapsed_s - shortest_s) {
        return Reading::missing(
            fmt::format("the readings cover only {} of {}", in_time_units(covered_s), in_time_units(elapsed_s)));
    }
    // A counter that runs a little fast or slow passes each step, but not the sum of many.
    if (watched_s_ > 20 && std::abs(watched_counted_j_ / watched_powered_j_ - 1) > 0.15) {
        return {total - watched_counted_j_ + watched_powered_j_,
                fmt::format("power times time, since the card's energy counter gives {:.2f} times as much",
                            watched_counted_j_ / watched_powered_j_)};
    }
    std::string method = has_counted_ ? "the card's energy counter" : "power times time";
    if (unexplained_steps_ > 0) {
        method += fmt::format(", without {} of the counter that the power cannot explain",
                              counted(unexplained_steps_, "step"));
    } else if (has_counted_ && was_reset_) {
        method += ", and power times time across its reset";
    }
    return {total, method};
}

} // namespace wirespeed::node
