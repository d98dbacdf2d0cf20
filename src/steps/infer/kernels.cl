#pragma once

#include "runtime/gpu/kernels/octet.cl"
#include "steps/infer/arguments.hpp"
#include "steps/infer/rules.hpp"

/// The way into a network, and out of it.
namespace wirespeed::gpu {

DEVICE float feature_value(Memory arena, FeatureSource source, FeaturePass const* pass, int row, int slice)
{
    if (source.kind == slices_feature || source.kind == noise_feature) {
        return scaled_feature(ROW(float, arena, source.slices, row)[source.kind == slices_feature ? slice : 0],
                              source.scale, source.is_relative != 0 ? *AT(float, arena, pass->unit) : 0);
    }
    if (source.kind == masked_feature) {
        GLOBAL RowReport const* const report = AT(RowReport, arena, pass->reports) + row;
        return report->status != row_live ||
                       (report->masked_ticks > 0 && is_set(ROW(unsigned, arena, pass->masked, row), slice))
                   ? source.scale
                   : 0;
    }
    int const word = slice / slices_per_word;
    unsigned const bits = feature_bits(source.kind, ROW(unsigned, arena, pass->seen, row)[word],
                                       ROW(unsigned, arena, pass->tight, row)[word]);
    return (bits >> (slice % slices_per_word) & 1U) != 0 ? source.scale : 0;
}

KERNEL(write_features)
{
    int const slice = COLUMN;
    if (slice < args.input.width) {
        int const count = BLOCK_X < args.tight.rows && slice < args.slices ? args.count : 0;
        Octet octet;
        FOR_LANES (lane) {
            octet.lanes[lane] = lane < count ? feature_value(arena, args.sources[lane], &args, BLOCK_X, slice) : 0;
        }
        store_eight(octet.lanes, pixel_of(arena, args.input, BLOCK_X, slice) + args.first_channel);
    }
}

DEVICE float logit_at(Memory arena, LogitPass pass, int slice)
{
    int const row = pass.first_row + BLOCK_X;
    int const channel = row % pass.block * pass.row_step + slice % pass.block * pass.slice_step;
    return (float)pixel_of(arena, pass.tensor, row / pass.block, slice / pass.block)[channel];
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
