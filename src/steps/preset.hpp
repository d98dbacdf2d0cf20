#pragma once

#include "core/grid.hpp"
#include "detector/description.hpp"
#include "steps/apply/settings.hpp"
#include "steps/coherent/settings.hpp"
#include "steps/filter/settings.hpp"
#include "steps/lines/settings.hpp"
#include "steps/screen/settings.hpp"
#include "steps/threshold/settings.hpp"

#include <map>
#include <optional>
#include <string>

namespace wirespeed {

enum class RoiSource { tight, network };

struct PlanePreset {
    double wire_filter_sigma = 0; ///< of a Gaussian, in cycles per wire
    /// Frequencies at which the response is weaker than this share of its strongest are damped, not divided out.
    double response_floor = 0;
    std::map<std::string, TimeFilter> filters; ///< "gauss" measures charge, "wiener" finds it, any other feeds networks
    ThresholdRule threshold;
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
    bool tracks_baselines = false; ///< or else a row's baseline is its median
    std::optional<CoherentRemoval> coherent_removal;
    std::optional<LineRemoval> line_removal;
    std::string model; ///< the shipped network that serves unless another is named; empty for none

    bool uses_network() const;
};

/// Refuses a name that the anode has no preset of.
Preset read_preset(AnodeDescription const& anode, std::string const& name);

/// Refuses a description in which any preset has a fault, naming the file and the key.
void check_presets(Description const& description);

} // namespace wirespeed
