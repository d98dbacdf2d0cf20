#include "node/record/series.hpp"

#include <algorithm>
#include <cmath>

namespace wirespeed::node {

void Series::Stretch::absorb(Stretch const& other)
{
    low = other.low.value < low.value ? other.low : low;
    high = other.high.value > high.value ? other.high : high;
    weighted_sum += other.weighted_sum;
    weight += other.weight;
}

void Series::add(double time_s, std::optional<double> value, double weight)
{
    constexpr std::size_t most_stretches = 4096;
    if (samples_ == most_stretches * samples_per_stretch_) {
        stretches_ = merged(2);
        samples_per_stretch_ *= 2;
    }
    if (samples_++ % samples_per_stretch_ == 0) {
        stretches_.push_back({time_s});
    }
    if (value) {
        weight = std::max(weight, 1e-9);
        stretches_.back().absorb({time_s, {time_s, *value}, {time_s, *value}, *value * weight, weight});
        last_ = value;
    }
}

std::optional<double> Series::peak() const
{
    return empty() ? std::nullopt : std::optional(between(-forever, forever).high.value);
}

std::optional<double> Series::least(double from_s, double until_s) const
{
    Stretch const all = between(from_s, until_s);
    return all.has_values() ? std::optional(all.low.value) : std::nullopt;
}

std::optional<double> Series::mean(double from_s, double until_s) const
{
    Stretch const all = between(from_s, until_s);
    return all.has_values() ? std::optional(std::clamp(all.weighted_sum / all.weight, all.low.value, all.high.value))
                            : std::nullopt;
}

std::vector<Series::Point> Series::outline(std::size_t points) const
{
    std::size_t const room = std::max<std::size_t>(points / 2, 1);
    std::vector<Point> line;
    for (Stretch const& stretch : merged((stretches_.size() + room - 1) / room)) {
        auto const [first, second] = std::ranges::minmax(stretch.low, stretch.high, {}, &Point::time_s);
        line.push_back(stretch.has_values() ? first : Point{stretch.start_s, NAN});
        if (second.time_s > first.time_s) {
            line.push_back(second);
        }
    }
    return line;
}

Series::Stretch Series::between(double from_s, double until_s) const
{
    Stretch all;
    for (Stretch const& stretch : stretches_) {
        if (stretch.start_s >= from_s && stretch.start_s <= until_s) {
            all.absorb(stretch);
        }
    }
    return all;
}

std::vector<Series::Stretch> Series::merged(std::size_t at_a_time) const
{
    std::vector<Stretch> fewer;
    for (std::size_t index = 0; index < stretches_.size(); ++index) {
        if (index % at_a_time == 0) {
            fewer.push_back(stretches_[index]);
        } else {
            fewer.back().absorb(stretches_[index]);
        }
    }
    return fewer;
}

} // namespace wirespeed::node
