#pragma once

#include "runtime/gpu/kernels/block.cl"
#include "runtime/gpu/kernels/fft.cl"
#include "steps/filter/arguments.hpp"

namespace wirespeed::gpu {

// A block or more for each row.

DEVICE GLOBAL float2 const* own_spectrum(Memory arena, Memory other, FilteredSpectra spectra)
{
    return ROW(float2, arena, spectra.padded, AT(int, other, spectra.padded_rows)[BLOCK_X]);
}

/// The frequency of a term of `bin`. They ascend: bin, points - bin, points + bin, 2 points - bin ...
DEVICE int frequency_of(int term, int points, int bin)
{
    return (term + 1) / 2 * points + (term % 2 == 0 ? bin : -bin);
}

enum { most_terms = 8 };

/// What a bin and its mirror put into each filter's inverse transform, and where.
struct FilteredPair {
    float4 values[most_filters];
    int own_place;
    int mirror_place;
};

/// It has no branch, so that the loads of several bins wait together. The last two arguments are to be constants.
DEVICE FilteredPair filtered_pair(GLOBAL float2 const* spectrum, Memory other, FilteredSpectra spectra, int bin,
                                  int terms, int filters)
{
    int const bins = spectra.padded.columns;
    float2 sums[most_filters][2]; // of the bin, and of its mirror
    FOR_UNROLLED (int index = 0; index < filters; ++index) {
        sums[index][0] = sums[index][1] = pair_of(-0.F, -0.F); // which the compiler may leave out of a sum
    }
    FOR_UNROLLED (int term = 0; term < terms; ++term) {
        int const frequency = frequency_of(term, spectra.fft.length, bin);
        float2 const stored = load_once(spectrum + min(frequency, bins - 1));
        float2 const value = frequency < bins ? stored : pair_of(0, 0);
        FOR_UNROLLED (int index = 0; index < filters; ++index) {
            float2 const product = times(value, AT(float2, other, spectra.filters[index])[min(frequency, bins - 1)]);
            int const side = (term + 1) / 2 % 2;
            sums[index][side] = plus(sums[index][side], term % 4 < 2 ? product : conjugate(product));
        }
    }
    FilteredPair pair;
    FOR_UNROLLED (int index = 0; index < filters; ++index) {
        pair.values[index] = paired_bins(other, spectra.fft, bin, sums[index][0], sums[index][1]);
    }
    pair.own_place = place_of_bin(other, spectra.fft, bin);
    pair.mirror_place = place_of_bin(other, spectra.fft, spectra.fft.length - bin);
    return pair;
}

DEVICE void put_pair(LOCAL float2* data, FilteredSpectra spectra, FilteredPair pair, int filters)
{
    FOR_UNROLLED (int index = 0; index < filters; ++index) {
        if (index < spectra.count) {
            data[index * spectra.fft.pitch + pair.own_place] = pair_of(pair.values[index].x, pair.values[index].y);
            data[index * spectra.fft.pitch + pair.mirror_place] = pair_of(pair.values[index].z, pair.values[index].w);
        }
    }
}

/// Prepares the row's inverse transforms in shared memory. A thread takes `Count` bins at a time.
#define PUT_SPECTRA(Count, spectra, terms, filters)                                                                    \
    {                                                                                                                  \
        GLOBAL float2 const* const spectrum = own_spectrum(arena, other, spectra);                                     \
        FOR_LOADED(Count, FilteredPair, pair, bin, THREAD, (spectra).fft.length / 2 + 1, block_size,                   \
                   filtered_pair(spectrum, other, spectra, bin, terms, filters),                                       \
                   { put_pair((LOCAL float2*)shared, spectra, pair, filters); });                                      \
    }

RESIDENT_KERNEL(make_waveforms, transforming_blocks)
{
    LOCAL float2* const data = (LOCAL float2*)shared;
    PlacedFft const fft = args.spectra.fft;
    if (args.spectra.terms <= 2 && args.spectra.count == 1) {
        PUT_SPECTRA(4, args.spectra, 2, 1);
    } else if (args.spectra.terms <= 4) {
        PUT_SPECTRA(2, args.spectra, 4, most_filters);
    } else {
        PUT_SPECTRA(1, args.spectra, most_terms, most_filters);
    }
    block_transform(data, other, args.spectra.fft, args.spectra.count, true);
    for (int index = 0; index < args.spectra.count; ++index) {
        GLOBAL float2* const pairs = ROW(float2, arena, args.targets[index], BLOCK_X);
        int const points = min((args.targets[index].columns + 3) / 4 * 2, fft.length); // whole slices
#pragma unroll 2
        for (int point = THREAD; point < points; point += block_size) {
            pairs[point] = data[index * fft.pitch + place_of_point(fft, point)];
        }
    }
}

DEVICE float2 filtered_bin(Memory arena, Memory other, FilteredSpectra spectra, int bin)
{
    return bin < spectra.padded.columns
               ? times(own_spectrum(arena, other, spectra)[bin], AT(float2, other, spectra.filters[0])[bin])
               : pair_of(0, 0);
}

KERNEL(apply_filter)
{
    int const bin = COLUMN;
    int const length = args.folded_length;
    if (bin >= args.products.columns) {
        return;
    }
    float2 sum = filtered_bin(arena, other, args.spectra, bin);
    if (length > 0) { // its aliases
        sum = plus(sum, conjugate(filtered_bin(arena, other, args.spectra, length - bin)));
        sum = plus(sum, filtered_bin(arena, other, args.spectra, length + bin));
        sum = plus(sum, conjugate(filtered_bin(arena, other, args.spectra, 2 * length - bin)));
    }
    ROW(float2, arena, args.products, BLOCK_X)[bin] = sum;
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
