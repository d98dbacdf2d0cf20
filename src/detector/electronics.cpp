#include "detector/electronics.hpp"

#include "core/units.hpp"

#include <cmath>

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

std::vector<double> Electronics::sampled_response(double period, int count) const
{
    std::vector<double> samples(count);
    for (int bin = 0; bin < count; ++bin) {
        samples[bin] = response((bin + 0.5) * period);
    }
    return samples;
}

} // namespace wirespeed
