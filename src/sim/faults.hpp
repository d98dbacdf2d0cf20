#pragma once

#include "sim/random.hpp"

#include <span>
#include <string_view>
#include <vector>

namespace wirespeed::sim {

/// What real electronics do to waveforms. A fraction is the chance that a channel, or a group, has the fault. Its size
/// is drawn for each from a wide range, in units of a sound channel's noise.
struct Faults {
    double warm_fraction = 0;
    double slow_noise_fraction = 0;
    double burst_fraction = 0;
    double line_fraction = 0;
    double slope_fraction = 0;
    double tail_fraction = 0;
    double step_fraction = 0;
    double wild_fraction = 0;
    double sticky_fraction = 0;
    double garbled_fraction = 0;
    double stuck_fraction = 0;
    double dip_fraction = 0;
    double group_burst_fraction = 0;
    double one_sided_fraction = 0;
    double gain_spread = 0;
    double coherent_corner_mhz = 0;
    double coherent_group = 0;
    double shield_pulses = 0; ///< the mean number in a frame
};

/// One member of Faults, as the command line has it.
struct FaultOption {
    std::string_view name;
    double Faults::*value;
    double most;
    std::string_view help;
};

std::span<FaultOption const> fault_options();

/// A pulse that some neighbouring channels share.
struct Disturbance {
    enum class Shape { dip, ringing, one_sided };

    Shape shape;
    double tick;
    double ticks;  ///< its length
    double height; ///< in units of the noise
};

/// For each of a plane's rows.
/// \param groups  of those rows;  is_induction  whether the plane's pulses should be two-sided
std::vector<std::vector<Disturbance>> draw_disturbances(Faults const& faults, std::span<std::vector<int> const> groups,
                                                        int rows, int ticks, bool is_induction, Random& random);

/// Adds the pulses that the shield plane puts on all rows at once.
/// \param couplings for each row, its height in units of its own noise when that of the longest row is 1
void add_shield_pulses(Faults const& faults, std::span<double const> couplings, int ticks, Random& random,
                       std::span<std::vector<Disturbance>> rows);

/// What comes before the digitiser.
/// \param counts  one channel's;  noise  the RMS of a sound channel's
void add_analogue_faults(Faults const& faults, std::span<Disturbance const> disturbances, double noise, Random& random,
                         std::span<float> counts);

/// What the digitiser and its link do.
void add_digital_faults(Faults const& faults, int full_scale, Random& random, std::span<std::int16_t> codes);

} // namespace wirespeed::sim
