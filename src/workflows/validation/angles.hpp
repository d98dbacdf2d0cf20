#pragma once

#include "workflows/validation/rig.hpp"

namespace wirespeed::validation {

/// Degrees from the plane of the wires towards the drift, as in Wire-Cell's own validation.
inline constexpr std::array<double, 14> scanned_angles = {0, 1, 3, 5, 10, 20, 30, 45, 60, 75, 80, 82, 84, 89};

/// Over the wires that tracks cross, from r = found charge / true charge - 1 on each.
struct AngleFigures {
    double bias;         ///< the median of r, where any charge is found
    double resolution;   ///< half the distance between its 16th and 84th percentiles
    double inefficiency; ///< the share of wires on which none is
};

/// Straight tracks of a metre, with 5000 electrons in each mm, at right angles to the plane's wires.
AngleFigures study_angle(Rig& rig, int plane, double degrees, int tracks);

} // namespace wirespeed::validation
