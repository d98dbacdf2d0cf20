#pragma once

#include "runtime/gpu/kernels/octet.cl"
#include "steps/infer/arguments.hpp"
#include "steps/infer/rules.hpp"

/// The way into a network, and out of it.
namespace wirespeed::gpu {

/// A word of a feature that is a mask.
DEVICE unsigned feature_word(Memory arena, FeaturePass const* pass, int kind, int word)
{
    if (kind != masked_feature) {
        return feature_bits(kind, ROW(unsigned, arena, pass->seen, BLOCK_X)[word],
                            ROW(unsigned, arena, pass->tight, BLOCK_X)[word]);
    }
    GLOBAL RowReport const* const report = AT(RowReport, arena, pass->reports) + BLOCK_X;
    if (report->status != row_live) {
        return 0xFFFFFFFFU;
    }
    return report->masked_ticks > 0 ? ROW(unsigned, arena, pass->masked, BLOCK_X)[word] : 0U;
}

/// A thread's pixels lie a block apart. Beyond the plane, they are zeros.
KERNEL(write_features)
{
    int const first = BLOCK_Y * features_per_thread * block_size + THREAD;
    int const count = BLOCK_X < args.tight.rows ? args.count : 0;
    Octet pixels[features_per_thread];
    FOR_LANES (lane) {
        FeatureSource const source = args.sources[lane];
        bool const is_mask = source.kind != slices_feature && source.kind != noise_feature;
        float const unit = lane < count && source.is_relative != 0 ? *AT(float, arena, args.unit) : 0;
        FOR_UNROLLED (int pixel = 0; pixel < features_per_thread; ++pixel) {
            int const slice = min(first + pixel * (int)block_size, args.slices - 1);
            float value = 0;
            if (lane < count && is_mask) {
                value =
                    (feature_word(arena, &args, source.kind, slice / 32) >> slice % 32 & 1U) != 0 ? source.scale : 0;
            } else if (lane < count) {
                value = scaled_feature(ROW(float, arena, source.slices, BLOCK_X)[min(slice, source.slices.columns - 1)],
                                       source.scale, unit);
            }
            pixels[pixel].lanes[lane] = value;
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
