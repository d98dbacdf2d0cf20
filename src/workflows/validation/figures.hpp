#pragma once

#include "workflows/validation/angles.hpp"
#include "workflows/validation/landau.hpp"
#include "workflows/validation/points.hpp"

namespace wirespeed::validation {

inline constexpr double faint_electrons = 1e4;
inline constexpr double bright_electrons = 1e5;

struct PlaneFigures {
    std::vector<AngleFigures> angles; ///< for each of `scanned_angles`
    PointFigures faint;               ///< at any depth
    PointFigures bright;              ///< near the anode, where diffusion hides least of the blur
    FoundAndTrue<double> separation_in_time;
    FoundAndTrue<double> separation_across_wires;
    sim::Tally mixed; ///< events
    sim::Tally noise;
    std::vector<Estimate> landau_biases; ///< for each of `landau_angles`
    DepthFigures depth;
};

/// A figure that the default preset promises to keep within a limit.
struct Check {
    std::string name;
    PerPlane<double> percent;
    double least;
    double most;

    bool passes(int plane) const { return percent[plane] >= least && percent[plane] <= most; }
    bool passes() const { return passes(0) && passes(1) && passes(2); }
};

struct Figures {
    std::string subject; ///< the detector, the preset and the device, in words
    PerPlane<PlaneFigures> planes;

    std::vector<Check> checks() const;
};

} // namespace wirespeed::validation
