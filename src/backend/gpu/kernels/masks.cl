#pragma once

#include "backend/gpu/kernels/block.cl"

namespace wirespeed::gpu {

DEVICE void mark_row(Memory arena, ThresholdPass pass, float origin, float noise)
{
    float const level = threshold_level(origin, noise, pass.factor, pass.offset);
    if (THREAD == 0) {
        AT(RowReport, arena, pass.reports)[OWN_ROW].threshold = level;
    }
    GLOBAL float const* const values = ROW(float, arena, pass.slices, OWN_ROW);
    PACK_ROW(ROW(unsigned, arena, pass.tight, OWN_ROW), pass.slices.columns, slice, values[slice] > level);
}

/// In two passes, which need no doubles: most cards are slow at those.
KERNEL(mark_by_deviation, ThresholdPass)
{
    SHARED Tally tally;
    GLOBAL float const* const values = ROW(float, arena, given.slices, OWN_ROW);
    int const count = given.slices.columns;
    float sum = 0;
    for (int slice = THREAD; slice < count; slice += block_size) {
        sum += values[slice];
    }
    float const mean = block_sum(&tally, sum) / (float)count;
    float squares = 0;
    for (int slice = THREAD; slice < count; slice += block_size) {
        squares += (values[slice] - mean) * (values[slice] - mean);
    }
    mark_row(arena, given, 0, sqrt(block_sum(&tally, squares) / (float)max(count - 1, 1)));
}

KERNEL(mark_by_median, ThresholdPass)
{
    SHARED Tally tally;
    SHARED Histogram histogram;
    GLOBAL float const* const values = ROW(float, arena, given.slices, OWN_ROW);
    int const count = given.slices.columns;
    float const origin = block_median(&tally, &histogram, values_of(values, count, of_floats, 0));
    float const deviation = block_median(&tally, &histogram, values_of(values, count, of_distances, origin));
    mark_row(arena, given, origin, gaussian_sigma(deviation));
}

/// A block takes up to 32 words of one row of the driver plane, and visits that row's cells only for the words that
/// are not empty, which is about one in ten. The seen mask must start as zeros.
KERNEL(find_seen, CoincidencePass)
{
    int const first_word = OWN_PART * words_per_block;
    GLOBAL unsigned const* const driving = ROW(unsigned, arena, given.driver, OWN_ROW);
    unsigned busy = 0;
    for (int bit = TEAM_RANK; bit < words_per_block; bit += team_size) {
        busy |= first_word + bit < given.driver.columns && driving[first_word + bit] != 0 ? 1U << bit : 0U;
    }
    busy = team_or(busy);
    if (busy == 0) {
        return;
    }
    GLOBAL int const* const starts = AT(int, other, given.starts);
    int const end = starts[OWN_ROW + 1];
    for (int cell = starts[OWN_ROW] + THREAD; cell < end; cell += block_size) {
        ushort2 const partners = AT(ushort2, other, given.partners)[cell]; // the target's row, and the third plane's
        for (unsigned rest = busy; rest != 0;) {
            int const bit = 31 - (int)leading_zeros(rest);
            rest ^= 1U << bit;
            unsigned const both =
                driving[first_word + bit] & ROW(unsigned, arena, given.third, partners.y)[first_word + bit];
            if (both != 0) {
                atomic_or(ROW(unsigned, arena, given.seen, partners.x) + first_word + bit, both);
            }
        }
    }
}

} // namespace wirespeed::gpu
