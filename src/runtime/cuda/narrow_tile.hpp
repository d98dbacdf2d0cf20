#pragma once

#include "network/extent.hpp"
#include "runtime/gpu/kernels/tensor_arguments.hpp"

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>

namespace wirespeed::cuda {

/// The shape of the work in our own tensor-core convolution, on which its kernel and its weights' order agree.
/// A warp makes 32 pixels of one row in all channels. Its block first brings their input into shared memory, as
/// octets of halves: [octet][line][column's phase in the stride][column / stride]. Each tap then reads a dense run.
struct NarrowTile {
    static constexpr int width = 32;
    static constexpr int most_rows = 8;
    static constexpr int most_sources = 4;

    int rows;
    Extent stride;
    Extent padding;
    Extent input;    ///< pixels
    int phase_pitch; ///< these are in octets
    int line_pitch;
    int plane_pitch;
    int octets;     ///< of the input
    int out_octets; ///< 1, 2, 4 or 8: rounded up from the layer's
    int steps;      ///< of the sum; each takes two of the octets under the kernel

    constexpr int place(int octet, int line, int column) const
    {
        int const halving = stride.width - 1; // the stride is 1 or 2
        return octet * plane_pitch + line * line_pitch + (column & halving) * phase_pitch + (column >> halving);
    }
    constexpr std::size_t shared_bytes() const { return std::size_t(16) * octets * plane_pitch; }
};

struct NarrowPass {
    NarrowTile tile;
    int const* places;
    uint2 const* weights;
    float const* bias;
    std::array<gpu::Source, NarrowTile::most_sources> sources;
    int source_count;
    Extent extent; ///< of the sources, as they are seen
    gpu::Epilogue epilogue;
};

/// Queues the kernel.
void convolve_narrow(cudaStream_t stream, void* arena, NarrowPass const& pass);

/// Tensor cores leave each thread of a quartet with two columns of each 8-column product. The weights are ordered so
/// that those are neighbouring channels, up to eight in a run, which the thread can store at once.
constexpr int pairs_per_run(int out_octets)
{
    return out_octets < 4 ? out_octets : 4;
}

/// The first of the two channels that `thread` of a quartet has of `product`.
constexpr int channel_of(int out_octets, int product, int thread)
{
    int const run = pairs_per_run(out_octets);
    return 2 * (product / run * 4 * run + thread * run + product % run);
}

} // namespace wirespeed::cuda
