#pragma once

#include "runtime/gpu/kernels/octet.cl"
#include "steps/infer/arguments.hpp"
#include "steps/infer/rules.hpp"

/// The way into a network, and out of it.
namespace wirespeed::gpu {

/// What a row's features that are masks come from, with a bit for each of a thread's pixels.
struct PixelBits {
    unsigned seen;
    unsigned tight;
    unsigned masked;
};

DEVICE unsigned mask_bits(int kind, PixelBits bits)
{
    return kind == masked_feature ? bits.masked : feature_bits(kind, bits.seen, bits.tight);
}

/// One lane of a thread's pixels. The branches are outside the loops, so that their loads wait together.
DEVICE void put_feature(Memory arena, FeatureSource source, float unit, int const* slices, PixelBits const* bits,
                        int lane, Octet* pixels)
{
    if (source.kind == slices_feature || source.kind == noise_feature) {
        GLOBAL float const* const row = ROW(float, arena, source.slices, BLOCK_X);
        int const last = source.slices.columns - 1;
        FOR_UNROLLED (int pixel = 0; pixel < features_per_thread; ++pixel) {
            pixels[pixel].lanes[lane] = row[min(slices[pixel], last)];
        }
        FOR_UNROLLED (int pixel = 0; pixel < features_per_thread; ++pixel) {
            pixels[pixel].lanes[lane] =
                scaled_feature(pixels[pixel].lanes[lane], source.scale, source.is_relative != 0 ? unit : 0);
        }
        return;
    }
    unsigned const own = mask_bits(source.kind, *bits);
    FOR_UNROLLED (int pixel = 0; pixel < features_per_thread; ++pixel) {
        pixels[pixel].lanes[lane] = (own >> pixel & 1U) != 0 ? source.scale : 0;
    }
}

/// A thread's pixels lie a block apart. Beyond the plane, they are zeros.
KERNEL(write_features)
{
    int const first = BLOCK_Y * features_per_thread * block_size + THREAD;
    Octet pixels[features_per_thread] = {{{0}}};
    if (BLOCK_X < args.tight.rows) {
        RowReport const report = AT(RowReport, arena, args.reports)[BLOCK_X];
        float const unit = args.has_unit != 0 ? *AT(float, arena, args.unit) : 0;
        int slices[features_per_thread];
        PixelBits bits = {0, 0, report.status != row_live ? ~0U : 0U};
        FOR_UNROLLED (int pixel = 0; pixel < features_per_thread; ++pixel) {
            int const slice = slices[pixel] = min(first + pixel * (int)block_size, args.slices - 1);
            bits.seen |= (ROW(unsigned, arena, args.seen, BLOCK_X)[slice >> 5] >> (slice & 31) & 1U) << pixel;
            bits.tight |= (ROW(unsigned, arena, args.tight, BLOCK_X)[slice >> 5] >> (slice & 31) & 1U) << pixel;
        }
        if (report.masked_ticks > 0) {
            FOR_UNROLLED (int pixel = 0; pixel < features_per_thread; ++pixel) {
                bits.masked |= is_set(ROW(unsigned, arena, args.masked, BLOCK_X), slices[pixel]) ? 1U << pixel : 0U;
            }
        }
        FOR_LANES (lane) {
            if (lane < args.count) {
                put_feature(arena, args.sources[lane], unit, slices, &bits, lane, pixels);
            }
        }
    }
    FOR_UNROLLED (int pixel = 0; pixel < features_per_thread; ++pixel) {
        int const slice = first + pixel * block_size;
        Octet const octet = slice < args.slices ? pixels[pixel] : zero_octet();
        if (slice < args.input.width) {
            store_eight(octet.lanes, pixel_of(arena, args.input, BLOCK_X, slice) + args.first_channel);
        }
    }
}

DEVICE float logit_at(Memory arena, LogitPass pass, int slice)
{
    int const row = pass.first_row + BLOCK_X;
    int const line = quotient(row, pass.inverse_block);
    int const column = quotient(slice, pass.inverse_block);
    int const channel = (row - line * pass.block) * pass.row_step + (slice - column * pass.block) * pass.slice_step;
    return (float)pixel_of(arena, pass.tensor, line, 0)[column * pass.tensor.channels + channel];
}

KERNEL(cut_logits)
{
    PACK_ROW(ROW(unsigned, arena, args.target, BLOCK_X), args.slices, slice, logit_at(arena, args, slice) > args.cut);
}

KERNEL(copy_logits)
{
    if (COLUMN < args.slices) {
        ROW(float, arena, args.target, BLOCK_X)[COLUMN] = logit_at(arena, args, COLUMN);
    }
}

} // namespace wirespeed::gpu
