#pragma once

#include "runtime/gpu/kernels/block.cl"
#include "runtime/opencl/arguments.hpp"

namespace wirespeed::gpu {

DEVICE GLOBAL float2* dense_row(Memory arena, Repacking pass, int row)
{
    return AT(float2, arena, pass.dense) + (Offset)row * pass.length;
}

/// Two real rows are the real and the imaginary part of one dense row. The four kernels that do this have a thread
/// for each of its samples. An odd last row pairs with zeros.
KERNEL(pack_signals)
{
    int const tick = COLUMN;
    if (tick < args.length) {
        GLOBAL float const* const first = AT(float, arena, args.batch) + (Offset)BLOCK_X * 2 * args.distance;
        dense_row(arena, args, BLOCK_X)[tick] =
            pair_of(first[tick], 2 * BLOCK_X + 1 < args.count ? first[args.distance + tick] : 0);
    }
}

/// From Z = A + iB: A[k] = (Z[k] + conj Z[-k]) / 2, and B[k] = (Z[k] - conj Z[-k]) / 2i.
KERNEL(unpack_spectra)
{
    int const bin = COLUMN;
    if (2 * bin <= args.length) {
        float2 const z = dense_row(arena, args, BLOCK_X)[bin];
        float2 const mirrored = dense_row(arena, args, BLOCK_X)[bin > 0 ? args.length - bin : 0];
        GLOBAL float2* const first = AT(float2, arena, args.batch) + (Offset)BLOCK_X * 2 * args.distance;
        first[bin] = 0.5F * pair_of(z.x + mirrored.x, z.y - mirrored.y);
        if (2 * BLOCK_X + 1 < args.count) {
            first[args.distance + bin] = 0.5F * pair_of(z.y + mirrored.y, mirrored.x - z.x);
        }
    }
}

/// The conjugate of A + iB. At zero and at the Nyquist frequency, only their real parts count.
KERNEL(pack_spectra)
{
    int const bin = COLUMN;
    if (bin < args.length) {
        int const stored = min(bin, args.length - bin);
        float const turn = bin == 0 || 2 * bin == args.length ? 0.F : (bin == stored ? 1.F : -1.F);
        GLOBAL float2 const* const first = AT(float2, arena, args.batch) + (Offset)BLOCK_X * 2 * args.distance;
        float2 const a = first[stored];
        float2 const b = 2 * BLOCK_X + 1 < args.count ? first[args.distance + stored] : pair_of(0, 0);
        dense_row(arena, args, BLOCK_X)[bin] = pair_of(a.x - turn * b.y, -(turn * a.y + b.x));
    }
}

KERNEL(unpack_signals)
{
    int const tick = COLUMN;
    if (tick < args.length) {
        float2 const both = dense_row(arena, args, BLOCK_X)[tick];
        GLOBAL float* const first = AT(float, arena, args.batch) + (Offset)BLOCK_X * 2 * args.distance;
        first[tick] = both.x;
        if (2 * BLOCK_X + 1 < args.count) {
            first[args.distance + tick] = -both.y;
        }
    }
}

/// A block takes a square through local memory, so that it goes along the lines of a batch of columns too.
DEVICE void repack_columns(Memory arena, Repacking pass, LOCAL float2* tile, bool to_dense)
{
    for (int phase = 0; phase < 2; ++phase) {
        bool const is_dense = to_dense == (phase == 1);
        for (int index = THREAD; index < repacking_tile * repacking_tile; index += block_size) {
            int const column = is_dense ? index / repacking_tile : index % repacking_tile;
            int const sample = is_dense ? index % repacking_tile : index / repacking_tile;
            int const transform = BLOCK_X * repacking_tile + column;
            int const position = BLOCK_Y * repacking_tile + sample;
            if (transform < pass.count && position < pass.length) {
                GLOBAL float2* const place = is_dense
                                                 ? dense_row(arena, pass, transform) + position
                                                 : AT(float2, arena, pass.batch) + (Offset)transform * pass.distance +
                                                       (Offset)position * pass.stride;
                LOCAL float2* const held = tile + column * (repacking_tile + 1) + sample;
                if (phase == 0) {
                    *held = *place;
                } else {
                    *place = pair_of(held->x, pass.conjugates != 0 ? -held->y : held->y);
                }
            }
        }
        BARRIER();
    }
}

KERNEL(pack_columns)
{
    SHARED float2 tile[repacking_tile * (repacking_tile + 1)];
    repack_columns(arena, args, tile, true);
}

KERNEL(unpack_columns)
{
    SHARED float2 tile[repacking_tile * (repacking_tile + 1)];
    repack_columns(arena, args, tile, false);
}

} // namespace wirespeed::gpu
