#pragma once

#include "core/grid.hpp"

#include <complex>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace wirespeed {

/// What a sound channel's noise should be. A wire adds to it by its capacitance.
struct ExpectedNoise {
    PerPlane<double> electrons; ///< the RMS on the plane's longest wire, as the charge of a pulse of that height
    double share_without_wire;

    bool operator==(ExpectedNoise const&) const = default;
};

/// How one channel differs from the rest.
struct Calibration {
    double gain = 1;    ///< over the detector's
    double shaping = 0; ///< ns; 0 for the detector's
    double delay = 0;   ///< ns by which its pulses come late
};

/// An amplifier's pulse, as it was measured.
struct PulseShape {
    std::vector<double> times;   ///< ns, ascending
    std::vector<double> heights; ///< as shares of the peak
};

/// The amplifier and the digitiser behind it.
struct Electronics {
    double gain = 0;     ///< peak voltage for each electron, with any later stage's gain
    double postgain = 1; ///< that of the later stage
    double shaping = 0;  ///< ns
    double tick = 0;     ///< ns
    TickRatio recording; ///< if the digitiser's own tick is longer than `tick`
    int adc_bits = 0;
    double adc_low = 0; ///< the voltages at the ends of the digitiser's range
    double adc_high = 0;

    PerPlane<std::vector<double>> rc_times; ///< ns, of each coupling capacitor
    std::optional<ExpectedNoise> noise;
    /// If it is named, the pulse is this data file's and not the cold amplifier's. A Detector reads it into `shape`,
    /// `gain` and `shaping`.
    std::string response_file;
    PulseShape shape;

    /// Takes the pulse from a Wire-Cell table of times and amplitudes.
    void read_response(std::filesystem::path const& path);

    /// The height of a collected electron's pulse.
    double counts_per_electron() const;

    /// What a channel's spectrum is multiplied by, against that of one without a Calibration.
    /// \param frequency  cycles per ns
    std::complex<double> relative_transfer(Calibration const& channel, double frequency) const;

    double recorded_tick() const { return tick * recording.processed / recording.recorded; }

    /// After so many ns, the response is zero.
    double duration() const;

    /// The voltage `time` ns after one electron's charge arrives.
    double response(double time) const;

    /// The response at the centres of `count` bins of `period` ns.
    std::vector<double> sampled_response(double period, int count) const;
};

} // namespace wirespeed
