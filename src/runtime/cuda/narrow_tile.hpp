#pragma once

#include "network/extent.hpp"
#include "runtime/gpu/kernels/tensor_arguments.hpp"

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>

namespace wirespeed::cuda {

/// The shape of the work in our own tensor-core convolution, on which its kernel and its weights' order agree.
/// A warp makes 16 pixels of a few rows in up to 32 channels, and each run of pixels that it loads serves all the rows
/// whose kernel covers it. Its block first brings their input into shared memory, as octets of halves:
/// [octet][line][column's phase in the stride][column / stride]. Each tap then reads a dense run.
struct NarrowTile {
    static constexpr int width = 32;
    static constexpr int most_warps = 4;
    static constexpr int most_sources = 4;

    /// The rows of one warp, such that its sums take at most 64 registers.
    static constexpr int rows_for(int warp_octets, int stride) { return (warp_octets <= 2 ? 8 : 4) / stride; }

    Extent stride;
    Extent padding;
    int lines;       ///< of the kernel that share their loads: all, or for an unusual one 1
    int warp_octets; ///< of the output: 1, 2 or 4
    int octet_warps; ///< that share the output's channels: 1 or 2
    int row_warps;   ///< that share its rows
    Extent input;    ///< pixels
    int phase_pitch; ///< these are in octets
    int line_pitch;
    int plane_pitch;
    int octets; ///< of the input
    int steps;  ///< of the sum; each takes two of the octets under the kernel's first line, or under all of it

    constexpr int rows() const { return row_warps * rows_for(warp_octets, stride.height); }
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
/// that those are neighbouring channels, which the thread can store at once. This gives the first of its own.
constexpr int first_channel_of(int warp_octets, int octet_warp, int thread)
{
    return 2 * warp_octets * (4 * octet_warp + thread);
}

} // namespace wirespeed::cuda
