#pragma once

#include "runtime/gpu/kernels/octet.cl"
#include "runtime/opencl/arguments.hpp"

namespace wirespeed::gpu {

enum { most_lines_read = tall_rows + 2 };

/// Four terms of each of some lines, or zeros for one that does not exist. The loads have no branch, and wait together.
DEVICE void load_lines(GLOBAL float const* const* starts, bool const* exists, int term, int count, float4* inputs)
{
    FOR_UNROLLED (int line = 0; line < count; ++line) {
        inputs[line] = *(GLOBAL float4 const*)(starts[line] + term);
    }
    FOR_UNROLLED (int line = 0; line < count; ++line) {
        inputs[line] = exists[line] ? inputs[line] : (float4)0;
    }
}

/// Adds four input channels of one tap, for each pixel of a thread's column.
DEVICE void add_products(float8* sums, float4 const* inputs, GLOBAL float8 const* weights, int octets, int rows)
{
    float8 const own[4] = {weights[0], weights[octets], weights[2 * octets], weights[3 * octets]};
    FOR_UNROLLED (int row = 0; row < rows; ++row) {
        sums[row] += inputs[row].x * own[0];
        sums[row] += inputs[row].y * own[1];
        sums[row] += inputs[row].z * own[2];
        sums[row] += inputs[row].w * own[3];
    }
}

/// A thread keeps a column of pixels by one octet of channels in its registers, so that each weight that it loads
/// serves several pixels, and each input eight channels. The weights are [tap][input channel][output channel].
/// \param rows, lines  constants: the pixels, and the lines of the kernel that share their loads if the stride is 1
DEVICE void convolve_column(Memory arena, Memory other, ConvolutionPass pass, int rows, int lines)
{
    Tensor const input = pass.source.tensor;
    Tensor const output = pass.epilogue.output;
    int const octets = output.channels / octet_size;
    int const octet = COLUMN % octets;
    int const x = COLUMN / octets;
    int const y = BLOCK_X * rows;
    if (x >= output.width) {
        return;
    }
    float8 sums[tall_rows];
    FOR_UNROLLED (int row = 0; row < rows; ++row) {
        sums[row] = AT(float8, other, pass.bias)[octet];
    }
    int const left = x * pass.stride_across - pass.padding_left;
    int const depth = pass.taps_across * input.channels; // the terms under a line of the kernel lie side by side
    int const end = min(depth, (input.width - left) * input.channels);
    for (int down = 0; down < pass.taps_down; down += lines) {
        GLOBAL float const* starts[most_lines_read];
        bool exists[most_lines_read];
        FOR_UNROLLED (int read = 0; read < rows + lines - 1; ++read) {
            int const line = (y + read) * pass.stride_down - pass.padding_top + down;
            exists[read] = line >= 0 && line < input.height;
            starts[read] = pixel_of(arena, input, exists[read] ? line : 0, 0) + left * input.channels;
        }
        int const at_once = lines == 1 ? octet_size : 4; // terms, as the registers allow
        FOR_ROLLED (int first = max(-left, 0) * input.channels; first < end; first += at_once) {
            FOR_UNROLLED (int part = 0; part < at_once; part += 4) {
                float4 inputs[most_lines_read];
                load_lines(starts, exists, first + part, rows + lines - 1, inputs);
                FOR_UNROLLED (int line = 0; line < lines; ++line) {
                    int const term = (down + line) * depth + first + part;
                    add_products(sums, inputs + line, AT(float8, other, pass.weights) + term * octets + octet, octets,
                                 rows);
                }
            }
        }
    }
    Octet pixels[tall_rows];
    FOR_UNROLLED (int row = 0; row < rows; ++row) {
        vstore8(sums[row], 0, pixels[row].lanes);
    }
    pass.epilogue.addend.resampling = by_nearest; // which covers all that Gathering allows, and spares the other code
    finish_column(arena, pass.epilogue, y, x, octet * octet_size, rows, pixels);
}

KERNEL(convolve)
{
    convolve_column(arena, other, args, usual_rows, 1);
}

KERNEL(convolve_three_lines)
{
    convolve_column(arena, other, args, tall_rows, 3);
}

} // namespace wirespeed::gpu
