#define WIRESPEED_ELEMENT __half

#include "runtime/cuda/narrow_kernels.hpp"
#include "runtime/gpu/kernels/narrow.cl"

namespace wirespeed::cuda {
namespace {

using namespace gpu;

/// Six blocks fit on a multiprocessor if the sums take at most 32 registers.
template <int Octets, int Lines, int Stride>
__global__ __launch_bounds__(NarrowTile::most_warps* warp_size, Octets == 1 || Stride == 2 ? 6 : 4) void convolve_tile(
    char* arena, char* other, __grid_constant__ NarrowPass const pass)
{
    await_earlier_kernel();
    fetch_sources(arena, pass);
    store_activated(arena, pass, convolve_fetched<Octets, Lines, Stride>(arena, other, pass));
}

template <int Octets>
auto kernel_for(NarrowTile const& tile)
{
    if (tile.stride.height == 1) {
        return tile.lines == 3 ? convolve_tile<Octets, 3, 1> : convolve_tile<Octets, 1, 1>;
    }
    return tile.lines == 4 ? convolve_tile<Octets, 4, 2>
                           : (tile.lines == 3 ? convolve_tile<Octets, 3, 2> : convolve_tile<Octets, 1, 2>);
}

} // namespace

void const* narrow_kernel(NarrowTile const& tile)
{
    return reinterpret_cast<void const*>(tile.warp_octets == 4
                                             ? kernel_for<4>(tile)
                                             : (tile.warp_octets == 2 ? kernel_for<2>(tile) : kernel_for<1>(tile)));
}

} // namespace wirespeed::cuda
