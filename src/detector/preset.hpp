#pragma once

#include "core/grid.hpp"
#include "detector/stage_settings.hpp"
#include "io/settings.hpp"

#include <map>
#include <optional>
#include <string>

namespace wirespeed {

/// gain * exp(-(f / low_pass)^power / 2) * (1 - exp(-(f / high_pass)^2)), with frequencies in cycles per ns.
struct TimeFilter {
    double low_pass = 0;
    double power = 2;
    double high_pass = 0;    ///< 0 for none
    bool keeps_mean = false; ///< or else it is zero at zero frequency

    double gain = 1;

    double operator()(double frequency) const;
};

enum class RoiSource { tight, network };

struct PlanePreset {
    double wire_filter_sigma = 0; ///< of a Gaussian, in cycles per wire
    /// Frequencies at which the response is weaker than this share of its strongest are damped, not divided out.
    double response_floor = 0;
    std::map<std::string, TimeFilter> filters; ///< "gauss" measures charge, "wiener" finds it, any other feeds networks
    Threshold threshold;
    RoiSource rois = RoiSource::tight;
    Rebaselining rebaselining;
};

/// Every choice of arithmetic in the chain. docs/detectors.md lists the keys.
struct Preset {
    double delay = 0;     ///< ns added to the deconvolved times, to line them up with the pulses
    double bandwidth = 0; ///< cycles per ns; above it, every filter counts as zero
    bool spng_response_slips = false;
    double cell_offset = 0;          ///< pitches
    Rebin tight_rebin = Rebin::mean; ///< of "wiener"
    PerPlane<PlanePreset> planes;
    std::optional<Screening> screening;
    std::optional<CoherentRemoval> coherent_removal;
    std::string model; ///< the shipped network that serves unless another is named; empty for none

    bool uses_network() const;
};

/// \param counts_per_electron  the height of a collected electron's pulse
Preset parse_preset(Setting const& preset, double counts_per_electron);

} // namespace wirespeed
