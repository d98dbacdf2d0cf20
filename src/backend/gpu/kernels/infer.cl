#pragma once

#include "backend/gpu/kernels/octet.cl"

/// The way into a network, and out of it.
namespace wirespeed::gpu {

DEVICE float feature_value(Memory arena, FeatureSource source, Lines tight, Lines seen, int row, int slice)
{
    if (source.kind == slices_feature) {
        return source.scale * ROW(float, arena, source.slices, row)[slice];
    }
    int const word = slice / slices_per_word;
    unsigned bits = ROW(unsigned, arena, tight, row)[word];
    if (source.kind != tight_feature) {
        unsigned const others = ROW(unsigned, arena, seen, row)[word];
        bits = source.kind == mp2_feature ? two_plane_bits(others, bits) : three_plane_bits(others, bits);
    }
    return (bits >> (slice % slices_per_word) & 1U) != 0 ? source.scale : 0;
}

KERNEL(write_features, FeaturePass)
{
    int const slice = OWN_COLUMN;
    if (slice < given.input.width) {
        int const count = OWN_ROW < given.tight.rows && slice < given.slices ? given.count : 0;
        Octet octet;
        FOR_LANES (lane) {
            octet.lanes[lane] =
                lane < count ? feature_value(arena, given.sources[lane], given.tight, given.seen, OWN_ROW, slice) : 0;
        }
        store_eight(octet.lanes, pixel_of(arena, given.input, OWN_ROW, slice) + given.first_channel);
    }
}

DEVICE float logit_at(Memory arena, LogitPass pass, int slice)
{
    int const row = pass.first_row + OWN_ROW;
    int const channel = row % pass.block * pass.row_step + slice % pass.block * pass.slice_step;
    return (float)pixel_of(arena, pass.tensor, row / pass.block, slice / pass.block)[channel];
}

KERNEL(cut_logits, LogitPass)
{
    PACK_ROW(ROW(unsigned, arena, given.target, OWN_ROW), given.slices, slice,
             logit_at(arena, given, slice) > given.cut);
}

KERNEL(copy_logits, LogitPass)
{
    if (OWN_COLUMN < given.slices) {
        ROW(float, other, given.target, OWN_ROW)[OWN_COLUMN] = logit_at(arena, given, OWN_COLUMN);
    }
}

} // namespace wirespeed::gpu
