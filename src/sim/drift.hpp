#pragma once

#include "detector/detector.hpp"
#include "files/depo_file.hpp"

#include <span>
#include <vector>

namespace wirespeed::sim {

/// The argon in front of one face, or of several that lie side by side.
struct Volume {
    Volume(Anode const& anode, DriftVolume const& bounds);

    bool contains(double x, PlanePoint point) const;

    /// How far `x` is from the response plane, towards the cathode.
    double depth(double x) const;

    /// The one that is nearest to `point`.
    int face_at(PlanePoint point) const;

    /// What all three planes of a face cover.
    struct Area {
        int face;
        PlanePoint low;
        PlanePoint high;
    };

    DriftVolume bounds;
    std::vector<Area> areas;
    PlanePoint low; ///< the corners of the box round the areas
    PlanePoint high;
};

/// A depo as it arrives at the response plane.
struct Cloud {
    int face;
    double time;
    double electrons;
    PlanePoint centre;
    double longitudinal_sigma; ///< mm
    double transverse_sigma;
};

/// Diffuses the depos that are in a volume, and leaves of each the mean number of electrons that survive.
std::vector<Cloud> drift(std::span<Depo const> depos, std::span<Volume const> volumes, SimulationSettings const& argon);

} // namespace wirespeed::sim
