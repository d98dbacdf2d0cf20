#pragma once

#include "steps/gauge/arguments.hpp"
#include "steps/threshold/kernels.cl"

namespace wirespeed::gpu {

/// A block for each row.
KERNEL(gauge_rows)
{
    SHARED Reduction reduction;
    GLOBAL float const* const values = ROW(float, arena, args.slices, BLOCK_X);
    GLOBAL unsigned const* const unquiet = skipped_in(arena, args.unquiet, args.masks);
    int sum = 0;
    int count = 0;
    for (int slice = 4 * THREAD; slice < args.slices.columns; slice += 4 * block_size) {
        float4 const four = ((GLOBAL float4 const*)values)[slice / 4];
        float const own[4] = {four.x, four.y, four.z, four.w};
        unsigned const skipped =
            skipped_slices(ROW(unsigned, arena, args.tight, BLOCK_X), unquiet, slice / 32) >> (slice % 32) |
            15U << min(args.slices.columns - slice, 4);
        FOR_UNROLLED (int index = 0; index < 4; ++index) {
            sum += (skipped >> index & 1U) == 0 ? bits_of(fabs(own[index])) >> gauge_shift : 0;
        }
        count += (int)count_bits(~skipped & 15U);
    }
    sum = block_count(&reduction, sum).total;
    BARRIER();
    count = block_count(&reduction, count).total;
    if (THREAD == 0) {
        AT(float, arena, args.noises)[BLOCK_X] = sigma_from_sizes(float_of(sum / max(count, 1) << gauge_shift));
    }
}

/// One block.
KERNEL(gauge_plane)
{
    SHARED Reduction reduction;
    SHARED Histogram histogram;
    GLOBAL float* const candidates = AT(float, arena, args.candidates);
    int live = 0;
    FOR_LOADED(8, float2, own, row, THREAD, args.slices.rows, block_size,
               pair_of(AT(float, arena, args.noises)[row], is_live(arena, args.masks, row) ? 1 : 0), {
                   candidates[row] = own.y != 0 ? own.x : unknown();
                   live += own.y != 0 ? 1 : 0;
               });
    live = block_count(&reduction, live).total;
    float const median = block_select(&reduction, &histogram, values_of(candidates, 0, args.slices.rows, of_floats, 0),
                                      median_rank(max(live, 1)));
    if (THREAD == 0) {
        *AT(float, arena, args.unit) = fmax(live > 0 ? median : 0, args.least_unit);
    }
}

} // namespace wirespeed::gpu
