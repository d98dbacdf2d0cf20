#include "detector/electronics.hpp"

#include "core/units.hpp"
#include "detector/json_file.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

namespace wirespeed {

void Electronics::read_response(std::filesystem::path const& path)
{
    shape = parse_json_file(path, "an electronics response file", [](JsonElement root) {
        PulseShape table{reals(root["times"]), reals(root["amplitudes"])};
        if (table.times.size() < 2 || table.times.size() != table.heights.size() ||
            std::ranges::adjacent_find(table.times, std::greater_equal()) != table.times.end()) {
            refuse("it needs two or more times that ascend, and an amplitude for each");
        }
        if (table.times.front() < 0 || table.times.back() > units::ms || std::ranges::max(table.heights) <= 0) {
            refuse("its times must be from 0 to 1 ms, in ns, and its pulse must be positive");
        }
        return table;
    });
    auto const peak = std::ranges::max_element(shape.heights);
    gain = *peak * postgain;
    shaping = std::max(shape.times[peak - shape.heights.begin()], 1.0);
    std::ranges::for_each(shape.heights, [highest = *peak](double& height) { height /= highest; });
}

double Electronics::duration() const
{
    return shape.times.empty() ? 10 * units::us : shape.times.back();
}

double Electronics::response(double time) const
{
    if (time <= (shape.times.empty() ? 0 : shape.times.front()) || time >= duration()) {
        return 0;
    }
    if (!shape.times.empty()) {
        auto const next = std::ranges::upper_bound(shape.times, time) - shape.times.begin();
        return gain * std::lerp(shape.heights[next - 1], shape.heights[next],
                                (time - shape.times[next - 1]) / (shape.times[next] - shape.times[next - 1]));
    }
    // The inverse Laplace transform of the fifth-order shaper in BNL's cold ASIC. It peaks at 1.174 shaping times.
    double const r = time / shaping;
    auto const ringing = [&](double decay, double frequency, double cosine, double sine) {
        return std::exp(-decay * r) * (cosine * std::cos(frequency * r) + sine * std::sin(frequency * r));
    };
    return 10.12 * gain *
           (4.31054 * std::exp(-2.94809 * r) + ringing(2.82833, 1.19361, -5.2404, 1.524912) +
            ringing(2.40318, 2.592805, 0.929848, -0.655368));
}

double Electronics::counts_per_electron() const
{
    return gain * std::exp2(adc_bits) / (adc_high - adc_low);
}

// The shaper has the five poles of `response`, and no zero.
std::complex<double> Electronics::relative_transfer(Calibration const& channel, double frequency) const
{
    auto const transfer = [&](double time) {
        std::complex<double> const s(0, 2 * std::numbers::pi * frequency * time);
        return time / ((s + 2.94809) * ((s + 2.82833) * (s + 2.82833) + square(1.19361)) *
                       ((s + 2.40318) * (s + 2.40318) + square(2.592805)));
    };
    return std::polar(channel.gain, -2 * std::numbers::pi * frequency * channel.delay) *
           transfer(channel.shaping > 0 ? channel.shaping : shaping) / transfer(shaping);
}

std::vector<double> Electronics::sampled_response(double period, int count) const
{
    std::vector<double> samples(count);
    for (int bin = 0; bin < count; ++bin) {
        samples[bin] = response((bin + 0.5) * period);
    }
    return samples;
}

} // namespace wirespeed
