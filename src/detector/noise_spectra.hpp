#pragma once

#include "core/grid.hpp"

#include <filesystem>
#include <vector>

namespace wirespeed {

/// The mean modulus of the unnormalised DFT of a channel's noise, as measured for one length of conductor.
struct NoiseSpectrum {
    double wire_length; ///< mm
    double samples;     ///< of the waveforms that it was measured on
    double floor;       ///< added in quadrature
    double gain;        ///< of the amplifier that it was measured with, per electron; 0 if it is not stated
    std::vector<double> frequencies; ///< cycles per ns, ascending
    std::vector<double> amplitudes;  ///< voltages

    /// Linear between the frequencies, and constant beyond them. Without the floor.
    double amplitude(double frequency) const;
};

/// Reads a Wire-Cell noise file. Each plane has one or more spectra, by ascending length.
PerPlane<std::vector<NoiseSpectrum>> read_noise_spectra(std::filesystem::path const& path);

} // namespace wirespeed
