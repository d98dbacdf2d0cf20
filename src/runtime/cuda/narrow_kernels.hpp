#pragma once

#include "runtime/gpu/narrow_tile.hpp"

namespace wirespeed::cuda {

/// As cudaLaunchKernel takes it. Its arguments are a NarrowPass.
void const* narrow_kernel(gpu::NarrowTile const& tile);

} // namespace wirespeed::cuda
