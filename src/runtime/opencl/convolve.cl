#pragma once

#include "runtime/gpu/kernels/octet.cl"
#include "runtime/opencl/arguments.hpp"

namespace wirespeed::gpu {

#define FOR_PIXELS(pixel) _Pragma("unroll") for (int pixel = 0; pixel < pixels_per_thread; ++pixel)

/// A thread keeps a tile of pixels by one octet of channels in its registers, so that each weight that it loads serves
/// several pixels, and each input eight channels. The weights are [tap][input channel][output channel].
KERNEL(convolve)
{
    Tensor const input = args.source.tensor;
    Tensor const output = args.epilogue.output;
    int const channel = COLUMN % (output.channels / octet_size) * octet_size;
    int const first_x = COLUMN / (output.channels / octet_size); // its pixels lie apart, so neighbours' adjoin
    int const x_step = (output.width + pixels_per_thread - 1) / pixels_per_thread;
    if (first_x >= x_step) {
        return;
    }
    float8 sums[pixels_per_thread];
    FOR_PIXELS (pixel) {
        sums[pixel] = *(AT(float8, other, args.bias) + channel / octet_size);
    }
    int const top = BLOCK_X * args.stride_down - args.padding_top;
    for (int down = max(-top, 0); down < min(args.taps_down, input.height - top); ++down) {
        for (int across = 0; across < args.taps_across; ++across) {
            GLOBAL float const* pixels[pixels_per_thread];
            bool exists[pixels_per_thread];
            FOR_PIXELS (pixel) {
                int const x = (first_x + pixel * x_step) * args.stride_across - args.padding_left + across;
                exists[pixel] = x >= 0 && x < input.width;
                pixels[pixel] = pixel_of(arena, input, top + down, exists[pixel] ? x : 0);
            }
            int const octets = output.channels / octet_size;
            GLOBAL float8 const* weights = AT(float8, other, args.weights) +
                                           (Offset)(down * args.taps_across + across) * input.channels * octets +
                                           channel / octet_size;
            for (int read = 0; read < input.channels; read += 4, weights += 4 * octets) {
                FOR_PIXELS (pixel) {
                    float4 const values = exists[pixel] ? *(GLOBAL float4 const*)(pixels[pixel] + read) : (float4)0;
                    sums[pixel] += values.x * weights[0];
                    sums[pixel] += values.y * weights[octets];
                    sums[pixel] += values.z * weights[2 * octets];
                    sums[pixel] += values.w * weights[3 * octets];
                }
            }
        }
    }
    FOR_PIXELS (pixel) {
        if (first_x + pixel * x_step < output.width) {
            Octet octet;
            vstore8(sums[pixel], 0, octet.lanes);
            finish_octet(arena, args.epilogue, BLOCK_X, first_x + pixel * x_step, channel, octet);
        }
    }
}

} // namespace wirespeed::gpu
