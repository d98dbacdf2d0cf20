#pragma once

#include <optional>
#include <span>
#include <vector>

namespace wirespeed::inspection {

/// In ADC counts.
struct Level {
    double pedestal;
    double rms;
};

/// Measures one channel where it has no signal. Empty if too few samples are left.
/// \param samples  ADC counts, with a NaN for each masked one. They become the noise about the pedestal, with a NaN
///                 for each sample of signal too
std::optional<Level> isolate_noise(std::span<float> samples);

/// The upper one of an even number; NaN of none.
double median(std::vector<double> values);

} // namespace wirespeed::inspection
