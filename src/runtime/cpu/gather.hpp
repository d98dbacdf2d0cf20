#pragma once

#include "network/placement.hpp"

#include <span>

namespace wirespeed::cpu {

/// Writes `count` pixels of row `y` of the joined sources, from column `x` onwards, as [pixel][channel].
/// Pixels outside `extent` are zeros.
void gather_line(float const* arena, std::span<PlacedSource const> sources, Extent extent, int y, int x, int count,
                 float* line);

} // namespace wirespeed::cpu
