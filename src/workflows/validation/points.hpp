#pragma once

#include "workflows/validation/rig.hpp"

namespace wirespeed::validation {

struct PointFigures {
    double bias; ///< all the charge found near the points, over all their true charge, less 1
    /// Standard deviations about each point's own centroid.
    FoundAndTrue<double> width_ticks;
    FoundAndTrue<double> width_pitches;
};

/// Point charges all over the face, from 0 to `greatest_depth` mm behind the response plane.
PerPlane<PointFigures> study_points(Rig& rig, double electrons, double greatest_depth, int frames);

enum class Apart { in_time, across_wires };

/// The distance in mm at which two equal tracks separate: the mean charge midway between them has fallen to 80 % of
/// that on them. They are short, and run along the plane's wires. NaN if they do not within the distances tried.
FoundAndTrue<double> study_separation(Rig& rig, int plane, Apart apart, int frames);

} // namespace wirespeed::validation
