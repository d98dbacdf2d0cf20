#include "workflows/inspection/waveform.hpp"

#include <algorithm>
#include <cmath>

namespace wirespeed::inspection {
namespace {

constexpr int fewest_samples = 16;
constexpr double signal_sigmas = 4;
constexpr int flank_ticks = 12;   ///< on each side of a pulse, where it is still below the threshold
constexpr double least_rms = 0.5; ///< ADC counts; so that a step of one count is never signal

/// From the quartiles, which pulses hardly move.
Level rough_level(std::vector<float> values)
{
    auto const quartile = [&](int index) {
        auto const place = values.begin() + std::ssize(values) * index / 4;
        std::ranges::nth_element(values, place);
        return static_cast<double>(*place);
    };
    return {quartile(2), (quartile(3) - quartile(1)) / 1.349};
}

/// \param flank  ticks that go with each sample of signal, on either side
std::vector<float> without_signal(std::span<float const> samples, Level level, int flank)
{
    double const threshold = signal_sigmas * std::max(level.rms, least_rms);
    std::vector<float> quiet(samples.begin(), samples.end());
    for (std::ptrdiff_t tick = 0; tick < std::ssize(samples); ++tick) {
        if (std::abs(samples[tick] - level.pedestal) > threshold) {
            std::fill(quiet.begin() + std::max<std::ptrdiff_t>(tick - flank, 0),
                      quiet.begin() + std::min(tick + flank + 1, std::ssize(samples)), NAN);
        }
    }
    return quiet;
}

/// \param origin  near the pedestal, to keep the sums small
std::optional<Level> level_of(std::span<float const> samples, double origin)
{
    int count = 0;
    double sum = 0;
    double squares = 0;
    for (float const sample : samples) {
        if (!std::isnan(sample)) {
            ++count;
            sum += sample - origin;
            squares += (sample - origin) * (sample - origin);
        }
    }
    if (count < fewest_samples) {
        return std::nullopt;
    }
    return Level{origin + sum / count, std::sqrt(std::max(squares - sum * sum / count, 0.0) / count)};
}

} // namespace

std::optional<Level> isolate_noise(std::span<float> samples)
{
    std::vector<float> known;
    std::ranges::copy_if(samples, std::back_inserter(known), [](float sample) { return !std::isnan(sample); });
    std::optional<Level> level = known.empty() ? std::nullopt : std::optional(rough_level(std::move(known)));
    std::vector<float> quiet;
    // The quartiles of whole counts are coarse, so the second round cuts at the RMS of the first.
    for (int round = 0; round < 2 && level; ++round) {
        Level const before = *level;
        for (int const flank : {flank_ticks, 0}) { // a channel that is full of spikes has nothing but flanks
            quiet = without_signal(samples, before, flank);
            level = level_of(quiet, before.pedestal);
            if (level) {
                break;
            }
        }
    }
    for (std::size_t tick = 0; tick < samples.size(); ++tick) {
        samples[tick] = level ? static_cast<float>(quiet[tick] - level->pedestal) : NAN;
    }
    return level;
}

double median(std::vector<double> values)
{
    auto const middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return values.empty() ? NAN : *middle;
}

} // namespace wirespeed::inspection
