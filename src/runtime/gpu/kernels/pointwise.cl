#pragma once

#include "runtime/gpu/kernels/layer_arguments.hpp"
#include "runtime/gpu/kernels/octet.cl"

/// Steps in which a thread makes one octet of the output.
namespace wirespeed::gpu {

KERNEL(gather_and_scale)
{
    int const octets = args.source.tensor.channels / octet_size;
    int const x = COLUMN / octets;
    if (x >= args.epilogue.output.width) {
        return;
    }
    int const own_channel = COLUMN % octets * octet_size;
    int const channel = args.first_channel + own_channel;
    Octet values = read_source(arena, args.source, BLOCK_X, x, own_channel);
    if (args.scales != 0) {
        Octet const scale = load_floats(AT(float, other, args.scale) + channel);
        Octet const shift = load_floats(AT(float, other, args.shift) + channel);
        FOR_LANES (lane) {
            values.lanes[lane] = scale.lanes[lane] * values.lanes[lane] + shift.lanes[lane];
        }
    }
    finish_octet(arena, args.epilogue, BLOCK_X, x, channel, values);
}

/// The weights are [tap][channel].
KERNEL(convolve_depthwise)
{
    int const channels = args.epilogue.output.channels;
    int const x = COLUMN / (channels / octet_size);
    if (x >= args.epilogue.output.width) {
        return;
    }
    int const channel = COLUMN % (channels / octet_size) * octet_size;
    Octet sums = load_floats(AT(float, other, args.bias) + channel);
    for (int down = 0; down < args.taps_down; ++down) {
        for (int across = 0; across < args.taps_across; ++across) {
            int const row = BLOCK_X * args.stride_down - args.padding_top + down;
            int const column = x * args.stride_across - args.padding_left + across;
            if (row >= 0 && row < args.height && column >= 0 && column < args.width) {
                Octet const values = read_source(arena, args.source, row, column, channel);
                Octet const weights = load_floats(AT(float, other, args.weights) +
                                                  (down * args.taps_across + across) * channels + channel);
                FOR_LANES (lane) {
                    sums.lanes[lane] += weights.lanes[lane] * values.lanes[lane];
                }
            }
        }
    }
    finish_octet(arena, args.epilogue, BLOCK_X, x, channel, sums);
}

} // namespace wirespeed::gpu
