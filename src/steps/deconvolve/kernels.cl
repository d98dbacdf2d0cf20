#pragma once

#include "runtime/gpu/kernels/fft.cl"
#include "steps/deconvolve/arguments.hpp"

namespace wirespeed::gpu {

/// A block for each row.
RESIDENT_KERNEL(transform_rows, transforming_blocks)
{
    LOCAL float2* const data = (LOCAL float2*)shared;
    GLOBAL float2 const* const pairs = ROW(float2, arena, args.source, BLOCK_X);
    FOR_LOADED(13, float2, pair, point, THREAD, args.fft.length, block_size, load_once(pairs + point),
               { data[place_of_point(args.fft, point)] = pair; });
    block_transform(data, other, args.fft, 1, false);
    write_real_bins(data, other, args.fft, ROW(float2, arena, args.spectra, BLOCK_X), args.spectra.columns);
}

KERNEL(keep_bins)
{
    if (COLUMN < args.spectra.columns) {
        ROW(float2, arena, args.spectra, BLOCK_X)[COLUMN] = ROW(float2, arena, args.source, BLOCK_X)[COLUMN];
    }
}

DEVICE float2 factor_at(Memory other, ResponsePass pass, int frequency, int bin)
{
    return load_once(ROW(float2, other, pass.factors, min(frequency, pass.spectrum.rows - frequency)) + bin);
}

struct PlacedFactor {
    float2 factor;
    int place;
};

DEVICE PlacedFactor placed_factor(Memory other, ResponsePass pass, int frequency, int bin)
{
    PlacedFactor const own = {factor_at(other, pass, frequency, bin), place_of_bin(other, pass.fft, frequency)};
    return own;
}

/// A block for a few bins of each of some groups that are alike, and follow one another.
RESIDENT_KERNEL(deconvolve_bins, transforming_blocks)
{
    int const top = BLOCK_Y * args.spectrum.rows;
    int const bin = min(BLOCK_X * block_bins + THREAD % block_bins, args.spectrum.columns - 1);
    LOCAL float2* const column = (LOCAL float2*)shared + THREAD % block_bins * args.fft.pitch;
    int const first = THREAD / block_bins;
    int const step = block_size / block_bins;
    FOR_LOADED(13, float2, value, row, first, args.fft.length, step,
               load_once(ROW(float2, arena, args.spectrum, top + row) + bin),
               { column[place_of_point(args.fft, row)] = value; });
    block_transform((LOCAL float2*)shared, other, args.fft, block_bins, false);
    FOR_LOADED(13, PlacedFactor, own, frequency, first, args.fft.length, step,
               placed_factor(other, args, frequency, bin),
               { column[own.place] = times(column[own.place], own.factor); });
    block_transform((LOCAL float2*)shared, other, args.fft, block_bins, true);
    for (int row = first; row < args.fft.length; row += step) {
        ROW(float2, arena, args.spectrum, top + row)[bin] = column[place_of_point(args.fft, row)];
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
