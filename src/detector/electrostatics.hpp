#pragma once

#include "detector/field_response.hpp"

#include <vector>

namespace wirespeed {

/// Planes of parallel wires, one behind the other, in front of a grounded mesh. Lengths are in mm.
struct WireStack {
    struct Grid {
        double distance; ///< from the mesh
        double bias;     ///< volts

        bool operator==(Grid const&) const = default;
    };

    std::vector<Grid> grids; ///< in the order that electrons meet them; the last three are U, V and W
    double pitch = 0;
    double wire_radius = 0;
    double drift_field = 0; ///< volts per mm, far from the wires
    double speed = 0;       ///< mm per ns, in that field
    double origin = 0;      ///< from W to where the paths start
    int reach = 0;          ///< wires on either side

    bool operator==(WireStack const&) const = default;
};

/// Drifts electrons through the stack's field in two dimensions, and takes the currents from Ramo's theorem.
/// Refuses biases with which the collection plane does not get every electron.
FieldResponse compute_field_response(WireStack const& stack);

} // namespace wirespeed
