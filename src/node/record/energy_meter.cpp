#include "node/record/energy_meter.hpp"

#include <utility>

namespace wirespeed::node {

void EnergyMeter::add(double step_s, std::optional<double> counter_j, std::optional<double> power_w)
{
    elapsed_s_ += step_s;
    uncounted_j_ += power_w.value_or(0) * step_s;
    if (!counter_j || counter_j == counter_j_) {
        return;
    }
    double const estimate_j = std::exchange(uncounted_j_, 0);
    bool const has_risen = counter_j_ && *counter_j > *counter_j_;
    total_j_ += has_risen ? *counter_j - *counter_j_ : estimate_j;
    has_counted_ = has_counted_ || has_risen;
    was_reset_ = was_reset_ || (counter_j_ && !has_risen);
    counter_j_ = counter_j;
}

Reading EnergyMeter::joules() const
{
    double const total = total_j_ + uncounted_j_;
    if (elapsed_s_ < shortest_s) {
        return Reading::missing("the run is too short to measure: that takes a second");
    }
    if (total <= 0) {
        return Reading::missing("there is no reading of energy or power");
    }
    if (!has_counted_) {
        return {total, "power times time"};
    }
    return {total, was_reset_ ? "the card's energy counter, and power times time across its reset"
                              : "the card's energy counter"};
}

} // namespace wirespeed::node
