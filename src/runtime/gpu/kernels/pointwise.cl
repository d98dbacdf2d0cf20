#pragma once

#include "runtime/gpu/kernels/layer_arguments.hpp"
#include "runtime/gpu/kernels/octet.cl"

/// Steps in which a thread makes one octet of a pixel or a few.
namespace wirespeed::gpu {

/// Scales a column of a source's pixels, and writes them. `rows` is to be a constant.
DEVICE void finish_scaling(Memory arena, Memory other, ScalingPass pass, int y, int x, int own_channel, int rows,
                           Octet* pixels)
{
    int const channel = pass.first_channel + own_channel;
    if (pass.scales != 0) {
        Octet const scale = load_floats(AT(float, other, pass.scale) + channel);
        Octet const shift = load_floats(AT(float, other, pass.shift) + channel);
        FOR_UNROLLED (int row = 0; row < rows; ++row) {
            FOR_LANES (lane) {
                pixels[row].lanes[lane] = scale.lanes[lane] * pixels[row].lanes[lane] + shift.lanes[lane];
            }
        }
    }
    finish_column(arena, pass.epilogue, y, x, channel, rows, pixels);
}

KERNEL(gather_and_scale)
{
    int const octets = args.source.tensor.channels / octet_size;
    int const x = COLUMN / octets;
    int const channel = COLUMN % octets * octet_size;
    if (x < args.epilogue.output.width) {
        Octet pixels[gathered_rows];
        read_column(arena, args.source, BLOCK_X * gathered_rows, x, channel, gathered_rows, pixels);
        finish_scaling(arena, other, args, BLOCK_X * gathered_rows, x, channel, gathered_rows, pixels);
    }
}

/// Several rows of the result lie between the same two of the source, so a thread keeps those as it goes down.
KERNEL(interpolate_and_scale)
{
    ScalingPass pass = args;
    pass.epilogue.combination = no_addend; // as a constant
    Source const source = args.source;
    int const octets = source.tensor.channels / octet_size;
    int const x = COLUMN / octets;
    int const channel = COLUMN % octets * octet_size;
    Tap const across = tap_for(source, false, x - source.left, source.whole_width, source.width);
    Tap held = {-1, -1, 0};
    Octet low = zero_octet();
    Octet high = zero_octet();
    int const end =
        x < args.epilogue.output.width ? min((BLOCK_X + 1) * (int)interpolated_rows, args.epilogue.output.height) : 0;
    FOR_ROLLED (int y = BLOCK_X * interpolated_rows; y < end; ++y) {
        Tap const down = tap_for(source, false, y - source.top, source.whole_height, source.height);
        if (down.low != held.low) {
            low = down.low == held.high ? high : read_between(arena, source, false, down.low, across, channel);
            high = read_between(arena, source, false, down.high, across, channel);
            held = down;
        }
        Octet pixel = lies_in(source, y, x) ? between(low, high, false, down.weight) : zero_octet();
        finish_scaling(arena, other, pass, y, x, channel, 1, &pixel);
    }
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
    finish_column(arena, args.epilogue, BLOCK_X, x, channel, 1, &sums);
}

} // namespace wirespeed::gpu
