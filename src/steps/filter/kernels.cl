#pragma once

#include "runtime/gpu/kernels/block.cl"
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

/// With no branch, so that several bins' loads wait together.
DEVICE float2 filtered_bin(FilteredRow row, int bin)
{
    int const kept = min(bin, row.bins - 1);
    float2 const product = times(row.spectrum[kept], row.filter[kept]);
    float const weight = bin < row.bins ? 1 : 0;
    return pair_of(weight * product.x, weight * product.y);
}

/// A bin of the spectrum of every fourth tick, of which there are `length`, is the sum of its aliases.
/// \param aliases  a constant: 1 for the spectrum of all ticks, 2 if the row has at most `length` bins, or else 4
DEVICE float2 folded_bin(FilteredRow row, int length, int aliases, int bin)
{
    float2 sum = filtered_bin(row, bin);
    if (aliases > 1) {
        sum = plus(sum, conjugate(filtered_bin(row, length - bin)));
    }
    if (aliases > 2) {
        sum = plus(sum, plus(filtered_bin(row, length + bin), conjugate(filtered_bin(row, 2 * length - bin))));
    }
    return sum;
}

DEVICE float4 folded_bins(FilteredRow row, int points, int aliases, int bin)
{
    float2 const own = folded_bin(row, 2 * points, aliases, bin);
    float2 const mirror = folded_bin(row, 2 * points, aliases, points - bin);
    return four_of(own.x, own.y, mirror.x, mirror.y);
}

DEVICE void put_row(LOCAL float2* data, Memory other, PlacedFft fft, FilteredRow row, int aliases)
{
    FOR_LOADED(2, float4, pair, bin, THREAD, fft.length / 2 + 1, block_size, folded_bins(row, fft.length, aliases, bin),
               { put_real_bins(data, other, fft, bin, pair_of(pair.x, pair.y), pair_of(pair.z, pair.w)); });
}

/// A block for each row.
KERNEL(make_waveforms)
{
    LOCAL float2* const data = (LOCAL float2*)shared;
    FOR_ROLLED (int target = 0; target < args.count; ++target) {
        FilteredRow const row = filtered_row(arena, other, args.padded, args.padded_rows, args.targets[target].filter);
        if (args.folds == 0) {
            put_row(data + target * args.fft.pitch, other, args.fft, row, 1);
        } else if (row.bins <= 2 * args.fft.length) {
            put_row(data + target * args.fft.pitch, other, args.fft, row, 2);
        } else {
            put_row(data + target * args.fft.pitch, other, args.fft, row, 4);
        }
    }
    block_transform(data, other, args.fft, args.count, true);
    for (int target = 0; target < args.count; ++target) {
        GLOBAL float2* const pairs = ROW(float2, arena, args.targets[target].rows, BLOCK_X);
        int const points = min((args.targets[target].rows.columns + 3) / 4 * 2, args.fft.length); // whole slices
#pragma unroll 2
        for (int point = THREAD; point < points; point += block_size) {
            pairs[point] = data[target * args.fft.pitch + place_of_point(args.fft, point)];
        }
    }
}

KERNEL(apply_filter)
{
    if (COLUMN < args.target.rows.columns) {
        FilteredRow const row = filtered_row(arena, other, args.padded, args.padded_rows, args.target.filter);
        ROW(float2, arena, args.target.rows, BLOCK_X)
        [COLUMN] = args.folded_length > 0 ? folded_bin(row, args.folded_length, 4, COLUMN) : filtered_bin(row, COLUMN);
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
