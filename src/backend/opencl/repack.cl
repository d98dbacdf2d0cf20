#pragma once

#include "backend/gpu/kernels/block.cl"
#include "backend/opencl/arguments.hpp"

namespace wirespeed::gpu {

DEVICE GLOBAL float2* dense_row(Memory arena, Repacking pass, int row)
{
    return AT(float2, arena, pass.dense) + (Offset)row * pass.length;
}

/// Two real rows are the real and the imaginary part of one dense row. The four kernels that do this have a thread
/// for each of its samples. An odd last row pairs with zeros.
KERNEL(pack_signals, Repacking)
{
    int const tick = OWN_COLUMN;
    if (tick < given.length) {
        GLOBAL float const* const first = AT(float, arena, given.batch) + (Offset)OWN_ROW * 2 * given.distance;
        dense_row(arena, given, OWN_ROW)[tick] =
            pair_of(first[tick], 2 * OWN_ROW + 1 < given.count ? first[given.distance + tick] : 0);
    }
}

/// From Z = A + iB: A[k] = (Z[k] + conj Z[-k]) / 2, and B[k] = (Z[k] - conj Z[-k]) / 2i.
KERNEL(unpack_spectra, Repacking)
{
    int const bin = OWN_COLUMN;
    if (2 * bin <= given.length) {
        float2 const z = dense_row(arena, given, OWN_ROW)[bin];
        float2 const mirrored = dense_row(arena, given, OWN_ROW)[bin > 0 ? given.length - bin : 0];
        GLOBAL float2* const first = AT(float2, arena, given.batch) + (Offset)OWN_ROW * 2 * given.distance;
        first[bin] = 0.5F * pair_of(z.x + mirrored.x, z.y - mirrored.y);
        if (2 * OWN_ROW + 1 < given.count) {
            first[given.distance + bin] = 0.5F * pair_of(z.y + mirrored.y, mirrored.x - z.x);
        }
    }
}

/// The conjugate of A + iB. At zero and at the Nyquist frequency, only their real parts count.
KERNEL(pack_spectra, Repacking)
{
    int const bin = OWN_COLUMN;
    if (bin < given.length) {
        int const stored = min(bin, given.length - bin);
        float const turn = bin == 0 || 2 * bin == given.length ? 0.F : (bin == stored ? 1.F : -1.F);
        GLOBAL float2 const* const first = AT(float2, arena, given.batch) + (Offset)OWN_ROW * 2 * given.distance;
        float2 const a = first[stored];
        float2 const b = 2 * OWN_ROW + 1 < given.count ? first[given.distance + stored] : pair_of(0, 0);
        dense_row(arena, given, OWN_ROW)[bin] = pair_of(a.x - turn * b.y, -(turn * a.y + b.x));
    }
}

KERNEL(unpack_signals, Repacking)
{
    int const tick = OWN_COLUMN;
    if (tick < given.length) {
        float2 const both = dense_row(arena, given, OWN_ROW)[tick];
        GLOBAL float* const first = AT(float, arena, given.batch) + (Offset)OWN_ROW * 2 * given.distance;
        first[tick] = both.x;
        if (2 * OWN_ROW + 1 < given.count) {
            first[given.distance + tick] = -both.y;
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
            int const transform = OWN_ROW * repacking_tile + column;
            int const position = OWN_PART * repacking_tile + sample;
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

KERNEL(pack_columns, Repacking)
{
    SHARED float2 tile[repacking_tile * (repacking_tile + 1)];
    repack_columns(arena, given, tile, true);
}

KERNEL(unpack_columns, Repacking)
{
    SHARED float2 tile[repacking_tile * (repacking_tile + 1)];
    repack_columns(arena, given, tile, false);
}

} // namespace wirespeed::gpu
