#pragma once

#include "runtime/gpu/kernels/block.cl"
#include "runtime/gpu/kernels/tensor_arguments.hpp"
#include "runtime/layer_rules.hpp"

/// Reading and writing a network's tensors, eight channels of a pixel at a time.
namespace wirespeed::gpu {

struct Octet {
    float lanes[octet_size];
};

#define FOR_LANES(lane) FOR_UNROLLED (int lane = 0; lane < octet_size; ++lane)

DEVICE Octet zero_octet()
{
    Octet const zeros = {{0}};
    return zeros;
}

DEVICE GLOBAL Element* pixel_of(Memory arena, Tensor tensor, int y, int x)
{
    return AT(Element, arena, tensor.start) + (Offset)(unsigned)(y * tensor.width + x) * (unsigned)tensor.channels;
}

/// A pixel of the whole image. A row outside the band becomes the nearest one in it.
DEVICE GLOBAL Element* stored_pixel(Memory arena, Source source, int y, int x)
{
    return pixel_of(arena, source.tensor, clamped(y - source.first_row, 0, source.tensor.height - 1), x);
}

DEVICE Octet load_octet(GLOBAL Element const* address)
{
    Octet octet;
    load_eight(address, octet.lanes);
    return octet;
}

DEVICE Octet load_floats(GLOBAL float const* address)
{
    Octet octet;
    load_eight(address, octet.lanes);
    return octet;
}

DEVICE bool lies_in(Source source, int y, int x)
{
    return y >= source.top && y - source.top < source.height && x >= source.left && x - source.left < source.width;
}

/// The pixel that a step sees at (y, x), or else the nearest. The source is at most enlarged by repeating pixels.
DEVICE GLOBAL Element* seen_pixel(Memory arena, Source source, int y, int x)
{
    return stored_pixel(arena, source, nearest_pixel(y - source.top, source.whole_height, source.row_shrinkage),
                        nearest_pixel(x - source.left, source.whole_width, source.column_shrinkage));
}

DEVICE Tap tap_for(int resampling, int pixel, int original, int resampled)
{
    Tap const pair = {2 * pixel, 2 * pixel + 1, 0};
    return resampling == by_max_pool ? pair : linear_tap(pixel, original, resampled, resampling == by_bilinear_corners);
}

/// Channels from `channel` onwards of pixel (y, x), as a step sees it.
DEVICE Octet read_source(Memory arena, Source source, int y, int x, int channel)
{
    if (!lies_in(source, y, x)) {
        return zero_octet();
    }
    if (source.resampling == as_stored || source.resampling == by_nearest) {
        return load_octet(seen_pixel(arena, source, y, x) + channel);
    }
    Tap const down = tap_for(source.resampling, y - source.top, source.whole_height, source.height);
    Tap const across = tap_for(source.resampling, x - source.left, source.whole_width, source.width);
    Octet a = load_octet(stored_pixel(arena, source, down.low, across.low) + channel);
    Octet const b = load_octet(stored_pixel(arena, source, down.low, across.high) + channel);
    Octet const c = load_octet(stored_pixel(arena, source, down.high, across.low) + channel);
    Octet const d = load_octet(stored_pixel(arena, source, down.high, across.high) + channel);
    if (source.resampling == by_max_pool) {
        FOR_LANES (lane) {
            a.lanes[lane] = fmax(fmax(a.lanes[lane], b.lanes[lane]), fmax(c.lanes[lane], d.lanes[lane]));
        }
    } else {
        FOR_LANES (lane) {
            a.lanes[lane] = blended(blended(a.lanes[lane], b.lanes[lane], across.weight),
                                    blended(c.lanes[lane], d.lanes[lane], across.weight), down.weight);
        }
    }
    return a;
}

DEVICE float activate(Nonlinearity nonlinearity, float value)
{
    return activated(value, nonlinearity.low, nonlinearity.high, nonlinearity.slope, nonlinearity.offset,
                     nonlinearity.gates != 0);
}

/// Writes one octet of a step's output.
DEVICE void finish_octet(Memory arena, Epilogue epilogue, int y, int x, int channel, Octet values)
{
    Octet const addend =
        epilogue.combination == no_addend ? zero_octet() : read_source(arena, epilogue.addend, y, x, channel);
    FOR_LANES (lane) {
        float const value = values.lanes[lane];
        values.lanes[lane] =
            activate(epilogue.nonlinearity, epilogue.combination == multiplies_by_addend ? value * addend.lanes[lane]
                                                                                         : value + addend.lanes[lane]);
    }
    store_eight(values.lanes, pixel_of(arena, epilogue.output, y, x) + channel);
}

} // namespace wirespeed::gpu
