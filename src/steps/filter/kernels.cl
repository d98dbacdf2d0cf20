#pragma once

#include "runtime/gpu/kernels/fft.cl"
#include "steps/filter/arguments.hpp"

namespace wirespeed::gpu {

struct FilteredRow {
    GLOBAL float2 const* spectrum;
    GLOBAL float2 const* filter;
    int bins;
};

DEVICE FilteredRow filtered_row(Memory arena, Memory other, Pitched padded, Offset padded_rows, Offset filter)
{
    FilteredRow const row = {ROW(float2, arena, padded, AT(int, other, padded_rows)[BLOCK_X]),
                             AT(float2, other, filter), padded.columns};
    return row;
}

DEVICE float2 filtered_bin(FilteredRow row, int bin)
{
    return bin < row.bins ? times(row.spectrum[bin], row.filter[bin]) : pair_of(0, 0);
}

/// A bin of the spectrum of every fourth tick, of which there are `length`, is the sum of its aliases.
/// \param length  0 for the spectrum of all ticks
DEVICE float2 folded_bin(FilteredRow row, int length, int bin)
{
    float2 sum = filtered_bin(row, bin);
    if (length > 0) {
        sum = plus(sum, conjugate(filtered_bin(row, length - bin)));
    }
    if (length > 0 && row.bins > length) {
        sum = plus(sum, plus(filtered_bin(row, length + bin), conjugate(filtered_bin(row, 2 * length - bin))));
    }
    return sum;
}

/// A block for each row.
KERNEL(make_waveforms)
{
    LOCAL float2* const data = (LOCAL float2*)shared;
    int const length = args.folds != 0 ? 2 * args.fft.length : 0;
    for (int target = 0; target < args.count; ++target) {
        FilteredRow const row = filtered_row(arena, other, args.padded, args.padded_rows, args.targets[target].filter);
#pragma unroll 2
        for (int bin = THREAD; 2 * bin <= args.fft.length; bin += THREADS) {
            put_real_bins(data + target * args.fft.pitch, other, args.fft, bin, folded_bin(row, length, bin),
                          folded_bin(row, length, args.fft.length - bin));
        }
    }
    block_transform(data, other, args.fft, args.count, true);
    for (int target = 0; target < args.count; ++target) {
        GLOBAL float2* const pairs = ROW(float2, arena, args.targets[target].rows, BLOCK_X);
        int const points = min((args.targets[target].rows.columns + 3) / 4 * 2, args.fft.length); // whole slices
        for (int point = THREAD; point < points; point += THREADS) {
            pairs[point] = data[target * args.fft.pitch + place_of_point(args.fft, point)];
        }
    }
}

KERNEL(apply_filter)
{
    if (COLUMN < args.target.rows.columns) {
        ROW(float2, arena, args.target.rows, BLOCK_X)
        [COLUMN] = folded_bin(filtered_row(arena, other, args.padded, args.padded_rows, args.target.filter),
                              args.folded_length, COLUMN);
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
