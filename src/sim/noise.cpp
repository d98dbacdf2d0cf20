#include "sim/noise.hpp"

#include <algorithm>
#include <numeric>

namespace wirespeed::sim {
namespace {

std::vector<int> conductor_lengths(Anode const& anode, int plane)
{
    std::vector<double> const exact = anode.conductor_lengths(plane);
    std::vector<int> rounded(exact.size());
    std::ranges::transform(exact, rounded.begin(), [](double length) { return 10 * static_cast<int>(length / 10); });
    return rounded;
}

std::vector<float> measured_sigmas(std::vector<NoiseSpectrum> const& spectra, double wire_length, int length,
                                   Electronics const& electronics)
{
    auto const longer = std::ranges::upper_bound(spectra, wire_length, {}, &NoiseSpectrum::wire_length);
    NoiseSpectrum const& a = longer == spectra.begin() ? *longer : *std::prev(longer);
    NoiseSpectrum const& b = longer == spectra.end() ? a : *longer;
    double const weight = &a == &b ? 0 : (wire_length - a.wire_length) / (b.wire_length - a.wire_length);
    // The spectra include the later stage. An amplifier that is given as a table has only the one gain.
    double const gain =
        a.gain > 0 && electronics.response_file.empty() ? electronics.gain / electronics.postgain / a.gain : 1;
    std::vector<float> sigmas(spectrum_bins(length));
    for (int bin = 0; bin < std::ssize(sigmas); ++bin) {
        double const frequency = bin / (length * electronics.tick);
        double const modulus = std::hypot(std::lerp(a.amplitude(frequency), b.amplitude(frequency), weight),
                                          std::lerp(a.floor, b.floor, weight));
        sigmas[bin] = static_cast<float>(gain * modulus * std::sqrt(length / a.samples * 2 / std::numbers::pi));
    }
    return sigmas;
}

std::vector<float> parametric_sigmas(ParametricNoise const& noise, int plane, Electronics const& electronics,
                                     int length)
{
    auto const shaper = precise_spectrum(electronics.sampled_response(electronics.tick, length), length);
    std::vector<double> power(shaper.size());
    for (int bin = 0; bin < std::ssize(power); ++bin) {
        power[bin] = std::norm(shaper[bin]) * (1 + square(bin / (length * electronics.tick) / noise.corner));
    }
    double const mean = std::reduce(power.begin(), power.end()) / static_cast<double>(power.size());
    double const rms = noise.electrons[plane] * electronics.gain;
    std::vector<float> sigmas(power.size());
    std::ranges::transform(power, sigmas.begin(), [&](double shaped) {
        return rms * std::sqrt(std::lerp(shaped / mean, 1.0, noise.white_share) * length / 2);
    });
    return sigmas;
}

} // namespace

Noise::Noise(Detector const& detector, Anode const& anode, int plane, SimulationSettings const& settings, int length)
    : lengths_(conductor_lengths(anode, plane))
{
    Electronics const& electronics = detector.description().anode(anode.ident()).electronics;
    if (auto const* const parametric = std::get_if<ParametricNoise>(&settings.noise)) {
        std::ranges::fill(lengths_, 0);
        sigmas_[0] = parametric_sigmas(*parametric, plane, electronics, length);
        return;
    }
    std::vector<NoiseSpectrum> const spectra = detector.noise_spectra(std::get<std::string>(settings.noise))[plane];
    for (int const wire_length : lengths_) {
        if (!sigmas_.contains(wire_length)) {
            sigmas_[wire_length] = measured_sigmas(spectra, wire_length, length, electronics);
        }
    }
}

double Noise::rms(int row) const
{
    std::vector<float> const& sigmas = sigmas_.at(lengths_[row]);
    return std::sqrt(std::inner_product(sigmas.begin(), sigmas.end(), sigmas.begin(), 0.0)) /
           static_cast<double>(sigmas.size() - 1);
}

// Box and Muller's method, with the phase from a table, since there are millions of draws in a frame.
void Noise::add(int row, float scale, Random& random, std::span<Complex> spectrum) const
{
    constexpr std::size_t phase_count = 1024;
    static std::vector<Complex> const phases = [] {
        std::vector<Complex> table(phase_count);
        for (std::size_t index = 0; index < phase_count; ++index) {
            table[index] = Complex(std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(index) / phase_count));
        }
        return table;
    }();
    std::vector<float> const& sigmas = sigmas_.at(lengths_[row]);
    for (std::size_t bin = 0; bin < spectrum.size(); ++bin) {
        std::uint64_t const bits = random.bits();
        float const uniform = (static_cast<float>(static_cast<std::int64_t>(bits >> 32U)) + 0.5F) * 0x1p-32F;
        spectrum[bin] += scale * sigmas[bin] * std::sqrt(-2 * std::log(uniform)) * phases[bits % phase_count];
    }
}

} // namespace wirespeed::sim
