#pragma once

#include "runtime/gpu/kernels/fft.cl"
#include "steps/deconvolve/arguments.hpp"

namespace wirespeed::gpu {

/// A block for each row.
KERNEL(transform_rows)
{
    LOCAL float2* const data = (LOCAL float2*)shared;
    GLOBAL float2 const* const pairs = ROW(float2, arena, args.source, BLOCK_X);
#pragma unroll 8
    for (int point = THREAD; point < args.fft.length; point += THREADS) {
        data[place_of_point(args.fft, point)] = pairs[point];
    }
    block_transform(data, other, args.fft, 1, false);
#pragma unroll 2
    for (int bin = THREAD; bin < args.spectra.columns; bin += THREADS) {
        ROW(float2, arena, args.spectra, BLOCK_X)[bin] = real_bin(data, other, args.fft, bin);
    }
}

KERNEL(keep_bins)
{
    if (COLUMN < args.spectra.columns) {
        ROW(float2, arena, args.spectra, BLOCK_X)[COLUMN] = ROW(float2, arena, args.source, BLOCK_X)[COLUMN];
    }
}

DEVICE float2 factor_at(Memory other, ResponsePass pass, int frequency, int bin)
{
    return ROW(float2, other, pass.factors, min(frequency, pass.spectrum.rows - frequency))[bin];
}

KERNEL(deconvolve_bins)
{
    int const bin = min(BLOCK_X * block_bins + THREAD % block_bins, args.spectrum.columns - 1);
    LOCAL float2* const column = (LOCAL float2*)shared + THREAD % block_bins * args.fft.pitch;
    int const first = THREAD / block_bins;
    int const step = THREADS / block_bins;
#pragma unroll 8
    for (int row = first; row < args.fft.length; row += step) {
        column[place_of_point(args.fft, row)] = ROW(float2, arena, args.spectrum, row)[bin];
    }
    block_transform((LOCAL float2*)shared, other, args.fft, block_bins, false);
#pragma unroll 8
    for (int frequency = first; frequency < args.fft.length; frequency += step) {
        int const place = place_of_bin(other, args.fft, frequency);
        column[place] = times(column[place], factor_at(other, args, frequency, bin));
    }
    block_transform((LOCAL float2*)shared, other, args.fft, block_bins, true);
    for (int row = first; row < args.fft.length; row += step) {
        ROW(float2, arena, args.spectrum, row)[bin] = column[place_of_point(args.fft, row)];
    }
}

KERNEL(divide_by_response)
{
    int const bin = COLUMN;
    if (bin < args.spectrum.columns) {
        GLOBAL float2* const row = ROW(float2, arena, args.spectrum, BLOCK_X);
        row[bin] = times(row[bin], factor_at(other, args, BLOCK_X, bin));
    }
}

} // namespace wirespeed::gpu
