#pragma once

#include "core/grid.hpp"
#include "detector/rows.hpp"
#include "detector/wires.hpp"

#include <cstdint>
#include <vector>

namespace wirespeed {

/// A place on a face where a wire of each plane meets the others, as the three wires' rows.
using Cell = PerPlane<std::uint16_t>;

/// One cell for each crossing of a U and a V wire, with the W wire nearest to it.
/// \param offset  pitches by which the crossing is sought below the U and V wires, and moved up in W
std::vector<Cell> find_cells(AnodeWires const& anode, PerPlane<PlaneRows> const& rows, double offset);

} // namespace wirespeed
