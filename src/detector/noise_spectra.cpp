#include "detector/noise_spectra.hpp"

#include "detector/json_file.hpp"

#include <algorithm>

namespace wirespeed {
namespace {

PerPlane<std::vector<NoiseSpectrum>> parse_spectra(JsonElement root)
{
    PerPlane<std::vector<NoiseSpectrum>> planes;
    for (JsonElement const entry : root.get_array()) {
        NoiseSpectrum spectrum{.wire_length = real(entry["wirelen"]),
                               .samples = real(entry["nsamples"]),
                               .floor = entry["const"].error() == simdjson::SUCCESS ? real(entry["const"]) : 0,
                               .gain = entry["gain"].error() == simdjson::SUCCESS ? real(entry["gain"]) : 0,
                               .frequencies = reals(entry["freqs"]),
                               .amplitudes = reals(entry["amps"])};
        if (spectrum.amplitudes.empty() || spectrum.amplitudes.size() != spectrum.frequencies.size() ||
            spectrum.samples < 1) {
            refuse("a spectrum is empty, or has not one amplitude for each frequency");
        }
        // Some files go on past Nyquist with falling or negative frequencies.
        spectrum.frequencies.erase(std::ranges::is_sorted_until(spectrum.frequencies), spectrum.frequencies.end());
        spectrum.amplitudes.resize(spectrum.frequencies.size());
        if (int const plane = integer(entry["plane"]); plane >= 0 && plane < plane_count) {
            planes[plane].push_back(std::move(spectrum));
        }
    }
    for (int plane = 0; plane < plane_count; ++plane) {
        if (planes[plane].empty()) {
            refuse("it has no spectrum for plane {}", plane_names[plane]);
        }
        std::ranges::stable_sort(planes[plane], {}, &NoiseSpectrum::wire_length);
    }
    return planes;
}

} // namespace

double NoiseSpectrum::amplitude(double frequency) const
{
    auto const above = std::ranges::upper_bound(frequencies, frequency) - frequencies.begin();
    if (above == 0 || above == std::ssize(frequencies)) {
        return above == 0 ? amplitudes.front() : amplitudes.back();
    }
    return std::lerp(amplitudes[above - 1], amplitudes[above],
                     (frequency - frequencies[above - 1]) / (frequencies[above] - frequencies[above - 1]));
}

PerPlane<std::vector<NoiseSpectrum>> read_noise_spectra(std::filesystem::path const& path)
{
    return parse_json_file(path, "a noise spectra file", parse_spectra);
}

} // namespace wirespeed
