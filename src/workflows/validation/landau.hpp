#pragma once

#include "workflows/validation/rig.hpp"

/// Straight tracks at minimum ionisation, whose energy loss fluctuates as a muon's does. A track's bias is all the
/// charge found on the wires that it crosses, over their true charge, less 1.
namespace wirespeed::validation {

/// Degrees from the plane of the wires towards the drift.
inline constexpr std::array<double, 9> landau_angles = {0, 10, 20, 30, 45, 60, 75, 80, 85};

/// A mean over tracks.
struct Estimate {
    double value;
    double error; ///< statistical; NaN for a single track
};

struct DepthFigures {
    std::vector<double> depths; ///< mm behind the response plane
    std::vector<Estimate> biases;
    Estimate change; ///< of a fitted straight line, from the response plane to the cathode
};

/// The bias at each of `landau_angles`.
PerPlane<std::vector<Estimate>> study_landau_angles(Rig& rig, int tracks);

/// Tracks at 30 degrees, three for each plane in each frame. A frame is repeated at every depth with the same
/// fluctuations and noise, so that these cancel in the change.
PerPlane<DepthFigures> study_depth(Rig& rig, int frames);

} // namespace wirespeed::validation
