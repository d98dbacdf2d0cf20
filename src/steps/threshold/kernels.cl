#pragma once

#include "steps/mask/kernels.cl"
#include "steps/threshold/arguments.hpp"
#include "steps/threshold/rules.hpp"

namespace wirespeed::gpu {

// Each kernel has a block for each row.

/// The slices that the row's noise is not judged from; null for none.
DEVICE GLOBAL unsigned const* skipped_in(Memory arena, Pitched unquiet, RowMasks masks)
{
    return unquiet.rows > 0 && is_live(arena, masks, BLOCK_X) ? ROW(unsigned, arena, unquiet, BLOCK_X)
                                                              : masked_slices_of(arena, masks, BLOCK_X);
}

/// Every warp counts them for itself.
DEVICE int count_skipped(GLOBAL unsigned const* skipped, int words)
{
    int count = 0;
    FOR_ROLLED (int word = LANE; skipped && word < words; word += warp_size) {
        count += (int)count_bits(skipped[word]);
    }
    return warp_count(count);
}

DEVICE void mark_row(Memory arena, ThresholdPass pass, RowNoise noise)
{
    float const level = threshold_level(noise, pass.factor, pass.offset);
    if (THREAD == 0) {
        report_of(arena, pass.masks, BLOCK_X)->threshold = level;
        report_of(arena, pass.masks, BLOCK_X)->sigma = noise.sigma;
    }
    GLOBAL float const* const values = ROW(float, arena, pass.slices, BLOCK_X);
    PACK_ROW(ROW(unsigned, arena, pass.tight, BLOCK_X), pass.slices.columns, slice, values[slice] > level);
}

DEVICE void mark_by_own_noise(Memory arena, ThresholdPass pass, float origin, float sigma)
{
    RowNoise const noise = {origin, sigma};
    if (THREAD == 0) {
        AT(RowNoise, arena, pass.noises)[BLOCK_X] = noise;
    }
    mark_row(arena, pass, noise);
}

/// In two passes, which need no doubles: most cards are slow at those.
KERNEL(mark_by_deviation)
{
    SHARED Reduction reduction;
    GLOBAL float const* const values = ROW(float, arena, args.slices, BLOCK_X);
    GLOBAL unsigned const* const masked = skipped_in(arena, args.unquiet, args.masks);
    int const kept = max(args.slices.columns - count_skipped(masked, args.tight.columns), 1);
    float sum = 0;
    for (int slice = THREAD; slice < args.slices.columns; slice += block_size) {
        sum += is_set(masked, slice) ? 0 : values[slice];
    }
    float const mean = block_sum(&reduction, sum) / (float)kept;
    float squares = 0;
    for (int slice = THREAD; slice < args.slices.columns; slice += block_size) {
        float const excess = is_set(masked, slice) ? 0 : values[slice] - mean;
        squares += excess * excess;
    }
    mark_by_own_noise(arena, args, 0, sqrt(block_sum(&reduction, squares) / (float)max(kept - 1, 1)));
}

/// From the median of a row's values and their median distance from it, without those that are `masked`.
DEVICE RowNoise median_noise(LOCAL Reduction* reduction, LOCAL Histogram* histogram, GLOBAL float const* values,
                             int count, GLOBAL unsigned const* masked)
{
    HeldKeys held = hold_all_keys(values_of(values, 0, count, of_floats, 0)); // first, since they take the longest
    int const skipped = count_skipped(masked, (count + 31) / 32);
    Values counted = values_of(values, skipped > 0 && skipped < count ? masked : 0, count, of_floats, 0);
    int const rank = median_rank(counted.skipped ? count - skipped : count);
    held = without_skipped(held, counted);
    float const origin = select_held(reduction, histogram, counted, held, rank);

    FOR_UNROLLED (int slot = 0; slot < held_keys; ++slot) {
        int const key = held.keys[slot];
        held.keys[slot] = key != INT_MAX ? bits_of(fabs(float_of(ordered_bits(key)) - origin)) : key;
    }
    float const deviation =
        select_held(reduction, histogram, values_of(values, counted.skipped, count, of_distances, origin), held, rank);
    RowNoise const noise = {origin, gaussian_sigma(deviation)};
    return noise;
}

KERNEL(mark_by_median)
{
    SHARED Reduction reduction;
    SHARED Histogram histogram;
    RowNoise const noise = median_noise(&reduction, &histogram, ROW(float, arena, args.slices, BLOCK_X),
                                        args.slices.columns, skipped_in(arena, args.unquiet, args.masks));
    mark_by_own_noise(arena, args, noise.origin, noise.sigma);
}

/// Marks a row that is masked in part again, now that its neighbours' noise is known.
KERNEL(mark_masked_rows)
{
    SHARED Reduction reduction;
    int const masked_slices = report_of(arena, args.masks, BLOCK_X)->masked_slices;
    if (is_live(arena, args.masks, BLOCK_X) && masked_slices > 0) {
        GLOBAL RowNoise const* const noises = AT(RowNoise, arena, args.noises);
        Range range = {bits_of(unknown()), 0}; // of the bits, which sort as positive floats do
        for (int near = BLOCK_X - pooling_reach + THREAD; near <= BLOCK_X + pooling_reach; near += block_size) {
            range.low = min(range.low, bits_of(median_candidate(noises, report_of(arena, args.masks, 0),
                                                                args.slices.rows, BLOCK_X, near)));
        }
        mark_row(arena, args,
                 pooled_noise(noises[BLOCK_X], float_of(block_range(&reduction, range).low), masked_slices,
                              args.slices.columns));
    }
}

} // namespace wirespeed::gpu
