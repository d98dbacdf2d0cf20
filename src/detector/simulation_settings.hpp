#pragma once

#include "core/grid.hpp"
#include "io/settings.hpp"

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace wirespeed {

/// The argon in front of an anode, between three positions along x, in mm.
struct DriftVolume {
    int anode;               ///< its ident
    std::optional<int> face; ///< a position among the anode's faces; none for all, if they lie side by side
    double cut_x;            ///< nearer to the wires than this, charge is lost
    double response_x;       ///< where the field response starts
    double cathode_x;
};

/// Amplifier noise: the shaper's spectrum, rising above a corner frequency, over a white floor.
struct ParametricNoise {
    PerPlane<double> electrons; ///< the RMS, as the charge of a pulse of that height
    double corner;              ///< cycles per ns
    double white_share;         ///< of the variance
};

/// What only the simulator needs to know of a detector. docs/detectors.md lists the keys.
struct SimulationSettings {
    std::vector<DriftVolume> volumes;
    bool drifts_vertically = false;    ///< then x is up, and otherwise y
    double drift_speed = 0;            ///< mm per ns
    double longitudinal_diffusion = 0; ///< mm^2 per ns
    double transverse_diffusion = 0;
    double lifetime = 0; ///< ns
    double start_time = 0;
    int ticks = 0;
    double slip_ticks = 0;                            ///< by which pulses have come to be early at the end of a frame
    PerPlane<std::vector<double>> rc_times;           ///< ns, of each coupling capacitor
    PerPlane<double> baselines{};                     ///< voltages
    std::variant<std::string, ParametricNoise> noise; ///< or a data file of spectra

    /// The blur of signal processing, which the truth is given too.
    PerPlane<double> truth_blur_ticks{};
    PerPlane<double> truth_blur_pitches{};
};

/// The key "rc_ms" of `owner`: a list for all planes, or an object with a list for each.
PerPlane<std::vector<double>> parse_rc_times(Setting const& owner);

SimulationSettings parse_simulation(Setting const& given);

} // namespace wirespeed
