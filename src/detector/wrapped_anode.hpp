#pragma once

#include "detector/wires.hpp"

namespace wirespeed {

/// The plans of a two-faced anode like DUNE's, whose U and V conductors wrap round its frame. Lengths are in mm.
struct WrappedAnode {
    /// Where one plane's wires lie, in a face's own coordinate across the frame, whose origin is the middle.
    struct Plane {
        int wires;       ///< on one face
        double distance; ///< from the frame's mid-plane
        double pitch;
        double angle;      ///< radians from the vertical. A wire starts at the top if positive, or else at the bottom
        double half_width; ///< wires are cut off here
        double first;      ///< where wire 0 starts
        double top;
    };

    int ident = 0;
    int first_channel = 0;
    double centre_x = 0;
    double centre_z = 0;
    double bottom = 0;
    int conductors_per_face = 0; ///< of U, and of V
    PerPlane<Plane> planes{};
};

AnodeWires wind(WrappedAnode const& anode);

} // namespace wirespeed
