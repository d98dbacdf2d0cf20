#pragma once

#include "network/extent.hpp"
#include "runtime/gpu/kernels/tensor_arguments.hpp"

#include <array>
#include <cstddef>

namespace wirespeed::gpu {

/// The shape of the work in our own tensor-core convolution, on which its kernel and its weights' order agree.
/// A warp makes 16 pixels of a few rows in up to 32 channels, and each run of pixels that it loads serves all the rows
/// whose kernel covers it. Its block first brings their input into shared memory, as octets of halves in the
/// tensor's own order, [line][column][octet]: an asynchronous copy that scatters them takes several times as long.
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
    int octets;      ///< of the input
    int line_pitch;  ///< octets
    int swizzle;     ///< the low bits of an octet's place that `place` changes
    int line_groups; ///< the kernel's height over `lines`
    int line_octets; ///< under one line of the kernel; a step of the sum takes two

    constexpr int steps() const { return (line_octets + 1) / 2; }
    constexpr int rows() const { return row_warps * rows_for(warp_octets, stride.height); }
    /// Whether a kernel that was compiled for these serves it, with all of a block's warps on different pixels.
    constexpr bool is(int own_octets, int own_lines, int own_stride) const
    {
        return warp_octets == own_octets && lines == own_lines && stride == Extent{own_stride, own_stride} &&
               row_warps == 2;
    }
    /// Of an octet within its line. Eight pixels that are read together then lie in different banks.
    constexpr int place(int index) const { return index ^ (index >> 3 & swizzle); }
    constexpr std::size_t shared_bytes() const { return std::size_t(16) * input.height * line_pitch; }
};

struct NarrowPass {
    NarrowTile tile;
    Offset weights; ///< these two are in the other buffer
    Offset bias;
    std::array<Source, NarrowTile::most_sources> sources;
    int source_count;
    Extent extent; ///< of the sources, as they are seen
    Epilogue epilogue;
};

/// Tensor cores leave each thread of a quartet with two columns of each 8-column product. The weights are ordered so
/// that those are neighbouring channels, which the thread can store at once. This gives the first of its own.
constexpr int first_channel_of(int warp_octets, int octet_warp, int thread)
{
    return 2 * warp_octets * (4 * octet_warp + thread);
}

} // namespace wirespeed::gpu
