#include "node/record/gpu_history.hpp"

#include <algorithm>
#include <cmath>

namespace wirespeed::node {
namespace {

/// A process's context alone is more, and what the driver charges to nobody is far less.
constexpr double least_neighbour_mib = 128;

} // namespace

void GpuHistory::add(double time_s, Readings const& readings, std::optional<double> weight)
{
    double const step_s = std::max(time_s - latest_s_, 0.0);
    latest_s_ += step_s;
    energy_.add(step_s, readings[Quantity::energy].value, readings[Quantity::power].value);
    watch_neighbours(time_s, readings);
    if (time_s < 0) {
        used_before_mib_ = readings[Quantity::memory_used].value;
        return;
    }

    bool has_any = false;
    for (auto const& [quantity, name] : quantities) {
        Reading const& reading = readings[quantity];
        series_[quantity].add(time_s, reading.value, weight.value_or(step_s));
        has_any = has_any || reading.value;
        if (!reading.value && !reading.remark.empty()) {
            reasons_[quantity] = reading.remark;
        }
    }
    gap_s_ += has_any ? 0 : step_s;
    weight_ += weight.value_or(step_s);
    double const reasons = readings[Quantity::throttle_reasons].value.value_or(0);
    for (std::size_t index = 0; index < throttles.size(); ++index) {
        throttled_weights_[index] += throttles[index].is_among(reasons) ? weight.value_or(step_s) : 0;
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
    if (!(job >= least_neighbour_mib) || !info.memory_total_mib) {
        return std::nullopt;
    }
    // Where there are no neighbours, what the driver charges to no process comes with each job.
    double const overhead = is_shared() ? 0 : steady_others_mib_.value_or(0);
    double const each = *job + overhead;
    double const room = *info.memory_total_mib - series_[Quantity::memory_reserved].peak().value_or(0) -
                        neighbours_mib().value_or(0) + overhead;
    return Fit{static_cast<int>(std::clamp(std::floor(room / each), 1.0, 1e6)), each, room};
}

double GpuHistory::share_throttled(Throttle const& throttle) const
{
    auto const index = std::ranges::find(throttles, throttle.bit, &Throttle::bit) - throttles.begin();
    return weight_ > 0 ? throttled_weights_.at(index) / weight_ : 0;
}

} // namespace wirespeed::node
