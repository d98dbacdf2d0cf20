#include "workflows/inspection/spectrum.hpp"

#include "core/arithmetic.hpp"
#include "workflows/inspection/waveform.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace wirespeed::inspection {
namespace {

constexpr int longest_stretch = 2048; ///< ticks; a bin is then about 1 kHz wide
constexpr int lowest_line = 6;        ///< bin; a slower wave is a wandering baseline
constexpr int line_reach = 2;         ///< bins, on each side of its peak, that the window spreads a line over
constexpr int floor_reach = 16;       ///< bins on each side, whose median is the noise under a line
constexpr double least_ratio = 2;     ///< of a line's power to that floor
constexpr double least_sigmas = 6;    ///< of the scatter about the floor, which is wide if channels share their noise
constexpr std::size_t most_lines = 8;

/// As many bins on each side, so that a slope does not move their median.
std::vector<double> around(std::vector<double> const& values, int bin, int reach)
{
    reach = std::min({reach, bin, static_cast<int>(values.size()) - 1 - bin});
    return {values.begin() + bin - reach, values.begin() + bin + reach + 1};
}

/// In bins. Under a Hann window, a peak is nearly a Gaussian.
double peak_position(std::vector<double> const& power, int bin)
{
    double const below = std::log(power[bin - 1] / power[bin]);
    double const above = std::log(power[bin + 1] / power[bin]);
    double const shift = (below - above) / (2 * (below + above));
    return bin + (std::isfinite(shift) ? shift : 0);
}

} // namespace

MeanSpectrum::MeanSpectrum(int ticks, double tick_ns)
    : fft_(std::clamp(ticks, 16, longest_stretch)), bin_khz_(1e6 / (tick_ns * fft_.length())),
      stretch_(sizeof(float) * fft_.length()), transform_(sizeof(Complex) * fft_.bins()), power_(fft_.bins())
{
}

void MeanSpectrum::add(std::span<float const> noise)
{
    int const length = std::min(static_cast<int>(noise.size()), fft_.length());
    if (std::ssize(window_) != length) {
        window_.resize(length);
        for (int tick = 0; tick < length; ++tick) {
            window_[tick] = static_cast<float>(square(std::sin(std::numbers::pi * (tick + 0.5) / length)));
        }
    }
    std::span const stretch(stretch_.as<float>(), fft_.length());
    std::ranges::fill(stretch, 0.F);
    std::int64_t const spare = std::ssize(noise) - length;
    auto const steps = divide_up<std::int64_t>(spare, fft_.length() / 2);
    for (std::int64_t step = 0; step <= steps; ++step) {
        std::span const samples = noise.subspan(step > 0 ? spare * step / steps : 0, length);
        for (int tick = 0; tick < length; ++tick) {
            float const share = std::isnan(samples[tick]) ? 0 : window_[tick];
            stretch[tick] = share > 0 ? share * samples[tick] : 0;
            weight_ += share * share;
        }
        fft_.forward(stretch.data(), transform_.as<Complex>());
        for (int bin = 0; bin < fft_.bins(); ++bin) {
            power_[bin] += std::norm(std::complex<double>(transform_.as<Complex>()[bin]));
        }
    }
}

std::vector<double> MeanSpectrum::density() const
{
    std::vector<double> density = weight_ > 0 ? power_ : std::vector<double>();
    for (double& value : density) {
        value *= 2 / (weight_ * fft_.length() * bin_khz_);
    }
    return density;
}

std::vector<Line> MeanSpectrum::lines() const
{
    std::vector<double> const power = density();
    auto const bins = static_cast<int>(power.size());
    std::vector<double> floors(bins);
    std::vector<double> deviations(bins); // of the logarithm
    for (int bin = 0; bin < bins; ++bin) {
        floors[bin] = median(around(power, bin, floor_reach));
        deviations[bin] = floors[bin] > 0 ? std::abs(std::log(power[bin] / floors[bin])) : 0;
    }

    std::vector<Line> lines;
    for (int bin = lowest_line; bin + lowest_line < bins; ++bin) {
        std::vector<double> const peak = around(power, bin, line_reach);
        if (power[bin] <= least_ratio * floors[bin] || std::ranges::max_element(peak) != peak.begin() + line_reach ||
            deviations[bin] <= least_sigmas * 1.4826 * median(around(deviations, bin, 3 * floor_reach))) {
            continue;
        }
        double excess = 0;
        for (double const value : peak) {
            excess += std::max(value - floors[bin], 0.0);
        }
        lines.push_back({peak_position(power, bin) * bin_khz_, std::sqrt(2 * excess * bin_khz_)});
    }
    std::ranges::sort(lines, std::greater(), &Line::amplitude);
    lines.resize(std::min(lines.size(), most_lines));
    std::ranges::sort(lines, {}, &Line::khz);
    return lines;
}

} // namespace wirespeed::inspection
