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

/// Beyond the edge, it is that of the edge.
DEVICE Tap tap_for(Source source, bool is_pooled, int pixel, int original, int resampled)
{
    pixel = clamped(pixel, 0, resampled - 1);
    Tap const pair = {2 * pixel, 2 * pixel + 1, 0};
    return is_pooled ? pair : linear_tap(pixel, original, resampled, source.resampling == by_bilinear_corners);
}

// These three are for a source that is pooled or interpolated. `is_pooled` is to be a constant.

DEVICE Octet between(Octet low, Octet high, bool is_pooled, float weight)
{
    FOR_LANES (lane) {
        low.lanes[lane] =
            is_pooled ? fmax(low.lanes[lane], high.lanes[lane]) : blended(low.lanes[lane], high.lanes[lane], weight);
    }
    return low;
}

DEVICE Octet read_between(Memory arena, Source source, bool is_pooled, int row, Tap across, int channel)
{
    return between(load_octet(stored_pixel(arena, source, row, across.low) + channel),
                   load_octet(stored_pixel(arena, source, row, across.high) + channel), is_pooled, across.weight);
}

DEVICE Octet read_resampled(Memory arena, Source source, bool is_pooled, int y, int x, int channel)
{
    Tap const down = tap_for(source, is_pooled, y - source.top, source.whole_height, source.height);
    Tap const across = tap_for(source, is_pooled, x - source.left, source.whole_width, source.width);
    return between(read_between(arena, source, is_pooled, down.low, across, channel),
                   read_between(arena, source, is_pooled, down.high, across, channel), is_pooled, down.weight);
}

/// Channels from `channel` onwards of `rows` pixels from (y, x) downwards, as a step sees them. `rows` is to be a
/// constant. The branches are outside the loops, so that the loads wait together.
DEVICE void read_column(Memory arena, Source source, int y, int x, int channel, int rows, Octet* pixels)
{
    if (source.resampling == as_stored || source.resampling == by_nearest) {
        FOR_UNROLLED (int row = 0; row < rows; ++row) {
            pixels[row] = load_octet(seen_pixel(arena, source, y + row, x) + channel);
        }
    } else if (source.resampling == by_max_pool) {
        FOR_UNROLLED (int row = 0; row < rows; ++row) {
            pixels[row] = read_resampled(arena, source, true, y + row, x, channel);
        }
    } else {
        FOR_UNROLLED (int row = 0; row < rows; ++row) {
            pixels[row] = read_resampled(arena, source, false, y + row, x, channel);
        }
    }
    FOR_UNROLLED (int row = 0; row < rows; ++row) {
        if (!lies_in(source, y + row, x)) {
            pixels[row] = zero_octet();
        }
    }
}

DEVICE Octet read_source(Memory arena, Source source, int y, int x, int channel)
{
    Octet pixel;
    read_column(arena, source, y, x, channel, 1, &pixel);
    return pixel;
}

DEVICE float activate(Nonlinearity nonlinearity, float value)
{
    return activated(value, nonlinearity.low, nonlinearity.high, nonlinearity.slope, nonlinearity.offset,
                     nonlinearity.gates != 0);
}

/// Writes an octet of each of `rows` pixels of a step's output, from (y, x) downwards. Any beyond it are left out.
DEVICE void finish_column(Memory arena, Epilogue epilogue, int y, int x, int channel, int rows, Octet* pixels)
{
    if (epilogue.combination != no_addend) {
        FOR_UNROLLED (int row = 0; row < rows; ++row) {
            Octet const addend = read_source(arena, epilogue.addend, y + row, x, channel);
            FOR_LANES (lane) {
                float const value = pixels[row].lanes[lane];
                pixels[row].lanes[lane] = epilogue.combination == multiplies_by_addend ? value * addend.lanes[lane]
                                                                                       : value + addend.lanes[lane];
            }
        }
    }
    FOR_UNROLLED (int row = 0; row < rows; ++row) {
        if (epilogue.nonlinearity.is_identity == 0) {
            FOR_LANES (lane) {
                pixels[row].lanes[lane] = activate(epilogue.nonlinearity, pixels[row].lanes[lane]);
            }
        }
        if (y + row < epilogue.output.height) {
            store_eight(pixels[row].lanes, pixel_of(arena, epilogue.output, y + row, x) + channel);
        }
    }
}

} // namespace wirespeed::gpu
