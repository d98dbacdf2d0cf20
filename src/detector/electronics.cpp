#include "detector/electronics.hpp"

#include "core/units.hpp"

#include <cmath>
#include <numbers>

namespace wirespeed {

// The inverse Laplace transform of the fifth-order shaper in BNL's cold ASIC. It peaks at 1.174 shaping times.
double Electronics::response(double time) const
{
    if (time <= 0 || time >= 10 * units::us) {
        return 0;
    }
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
