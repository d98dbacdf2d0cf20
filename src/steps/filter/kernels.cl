#pragma once

#include "runtime/gpu/kernels/block.cl"
#include "steps/filter/arguments.hpp"

namespace wirespeed::gpu {

DEVICE float2 filtered_bin(Memory arena, Memory other, FilterPass pass, int bin)
{
    if (bin >= pass.padded.columns) {
        return pair_of(0, 0);
    }
    int const row = AT(int, other, pass.padded_rows)[BLOCK_X];
    return times(ROW(float2, arena, pass.padded, row)[bin], AT(float2, other, pass.filter)[bin]);
}

/// The filtered spectra, with zeros above their bins.
KERNEL(apply_filter)
{
    int const bin = COLUMN;
    if (bin < args.target.columns) {
        ROW(float2, arena, args.target, BLOCK_X)[bin] = filtered_bin(arena, other, args, bin);
    }
}

/// The spectra of every fourth tick of the same.
KERNEL(apply_filter_and_fold)
{
    int const bin = COLUMN;
    if (2 * bin <= args.slices) {
        float2 const a = filtered_bin(arena, other, args, bin);
        float2 const b = filtered_bin(arena, other, args, args.slices + bin);
        // These two stand for negative frequencies.
        float2 const c = filtered_bin(arena, other, args, args.slices - bin);
        float2 const d = filtered_bin(arena, other, args, 2 * args.slices - bin);
        ROW(float2, arena, args.target, BLOCK_X)[bin] = pair_of(a.x + b.x + c.x + d.x, a.y + b.y - c.y - d.y);
    }
}

/// Scales spectra, and makes them those of real signals of a shorter length.
KERNEL(truncate_spectra)
{
    int const bin = COLUMN;
    if (2 * bin <= args.length) {
        GLOBAL float2* const row = ROW(float2, arena, args.spectra, BLOCK_X);
        row[bin] = pair_of(args.scale * row[bin].x, 2 * bin == args.length ? 0 : args.scale * row[bin].y);
    }
}

KERNEL(take_maxima)
{
    int const slice = COLUMN;
    if (slice < args.slices.columns) {
        float4 const ticks = ROW(float4, arena, args.waveforms, BLOCK_X)[slice];
        ROW(float, arena, args.slices, BLOCK_X)[slice] = fmax(fmax(ticks.x, ticks.y), fmax(ticks.z, ticks.w));
    }
}

} // namespace wirespeed::gpu
