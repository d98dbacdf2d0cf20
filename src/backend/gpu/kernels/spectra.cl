#pragma once

#include "backend/gpu/kernels/block.cl"

namespace wirespeed::gpu {

KERNEL(multiply_by_kernel, KernelPass)
{
    int const bin = OWN_COLUMN;
    if (bin < given.spectrum.columns) {
        GLOBAL float2* const row = ROW(float2, arena, given.spectrum, OWN_ROW);
        row[bin] = times(row[bin], ROW(float2, other, given.factors, min(OWN_ROW, given.spectrum.rows - OWN_ROW))[bin]);
    }
}

DEVICE float2 filtered_bin(Memory arena, Memory other, FilterPass pass, int bin)
{
    if (bin >= pass.padded.columns) {
        return pair_of(0, 0);
    }
    int const row = AT(int, other, pass.padded_rows)[OWN_ROW];
    return times(ROW(float2, arena, pass.padded, row)[bin], AT(float2, other, pass.filter)[bin]);
}

/// The filtered spectra, with zeros above their bins.
KERNEL(apply_filter, FilterPass)
{
    int const bin = OWN_COLUMN;
    if (bin < given.target.columns) {
        ROW(float2, arena, given.target, OWN_ROW)[bin] = filtered_bin(arena, other, given, bin);
    }
}

/// The spectra of every fourth tick of the same.
KERNEL(apply_filter_and_fold, FilterPass)
{
    int const bin = OWN_COLUMN;
    if (2 * bin <= given.slices) {
        float2 const a = filtered_bin(arena, other, given, bin);
        float2 const b = filtered_bin(arena, other, given, given.slices + bin);
        // These two stand for negative frequencies.
        float2 const c = filtered_bin(arena, other, given, given.slices - bin);
        float2 const d = filtered_bin(arena, other, given, 2 * given.slices - bin);
        ROW(float2, arena, given.target, OWN_ROW)[bin] = pair_of(a.x + b.x + c.x + d.x, a.y + b.y - c.y - d.y);
    }
}

/// Scales spectra, and makes them those of real signals of a shorter length.
KERNEL(truncate_spectra, TruncationPass)
{
    int const bin = OWN_COLUMN;
    if (2 * bin <= given.length) {
        GLOBAL float2* const row = ROW(float2, arena, given.spectra, OWN_ROW);
        row[bin] = pair_of(given.scale * row[bin].x, 2 * bin == given.length ? 0 : given.scale * row[bin].y);
    }
}

KERNEL(take_maxima, MaximumPass)
{
    int const slice = OWN_COLUMN;
    if (slice < given.slices.columns) {
        float4 const ticks = ROW(float4, arena, given.waveforms, OWN_ROW)[slice];
        ROW(float, arena, given.slices, OWN_ROW)[slice] = fmax(fmax(ticks.x, ticks.y), fmax(ticks.z, ticks.w));
    }
}

} // namespace wirespeed::gpu
