#pragma once

#include "backend/gpu/kernels/octet.cl"

/// Steps in which a thread makes one octet of the output.
namespace wirespeed::gpu {

KERNEL(gather_and_scale, ScalingPass)
{
    int const octets = given.source.tensor.channels / octet_size;
    int const x = OWN_COLUMN / octets;
    if (x >= given.ending.output.width) {
        return;
    }
    int const own_channel = OWN_COLUMN % octets * octet_size;
    int const channel = given.first_channel + own_channel;
    Octet values = read_source(arena, given.source, OWN_ROW, x, own_channel);
    if (given.scales != 0) {
        Octet const scale = load_floats(AT(float, other, given.scale) + channel);
        Octet const shift = load_floats(AT(float, other, given.shift) + channel);
        FOR_LANES (lane) {
            values.lanes[lane] = scale.lanes[lane] * values.lanes[lane] + shift.lanes[lane];
        }
    }
    finish_octet(arena, given.ending, OWN_ROW, x, channel, values);
}

/// The weights are [tap][channel].
KERNEL(convolve_depthwise, ConvolutionPass)
{
    int const channels = given.ending.output.channels;
    int const x = OWN_COLUMN / (channels / octet_size);
    if (x >= given.ending.output.width) {
        return;
    }
    int const channel = OWN_COLUMN % (channels / octet_size) * octet_size;
    Octet sums = load_floats(AT(float, other, given.bias) + channel);
    for (int down = 0; down < given.taps_down; ++down) {
        for (int across = 0; across < given.taps_across; ++across) {
            int const row = OWN_ROW * given.stride_down - given.padding_top + down;
            int const column = x * given.stride_across - given.padding_left + across;
            if (row >= 0 && row < given.height && column >= 0 && column < given.width) {
                Octet const values = read_source(arena, given.source, row, column, channel);
                Octet const weights = load_floats(AT(float, other, given.weights) +
                                                  (down * given.taps_across + across) * channels + channel);
                FOR_LANES (lane) {
                    sums.lanes[lane] += weights.lanes[lane] * values.lanes[lane];
                }
            }
        }
    }
    finish_octet(arena, given.ending, OWN_ROW, x, channel, sums);
}

} // namespace wirespeed::gpu
