#pragma once

#include "steps/baseline/kernels.cl"
#include "steps/screen/arguments.hpp"
#include "steps/screen/rules.hpp"

namespace wirespeed::gpu {

/// A block for each row, whose warps take its segments in turn.
KERNEL(measure_roughness)
{
    SHARED Reduction reduction;
    GLOBAL float const* const row = centred_row(arena, other, args.plane, BLOCK_X);
    GLOBAL unsigned const* const masked = masked_ticks_of(arena, args.plane.masks, BLOCK_X);
    int const ticks = args.plane.padded.columns;
    int const count = is_live(arena, args.plane.masks, BLOCK_X) ? segment_count(ticks) : 0;
    Range range = {bits_of(unknown()), 0}; // of the bits, which sort as positive floats do
    int judged = 0;
    for (int segment = WARP; segment < count; segment += warps) {
        int const first = segment * ticks / count;
        int const end = (segment + 1) * ticks / count - roughness_lag;
        float sum = 0;
        int counted = 0;
        for (int tick = first + LANE; tick < end; tick += warp_size) {
            float const change = fabs(row[tick + roughness_lag] - row[tick]);
            bool const counts = is_unmasked_change(masked, tick);
            sum += counts ? change : 0;
            counted += counts ? 1 : 0;
        }
        counted = warp_count(counted);
        int const mean = bits_of(warp_sum(sum) / (float)max(counted, 1));
        if (can_judge_segment(counted, end - first)) {
            range = widened(range, mean, mean);
            judged += LANE == 0 ? 1 : 0;
        }
    }
    range = block_range(&reduction, range);
    judged = block_count(&reduction, judged).total;
    if (THREAD == 0) {
        AT(float, arena, args.quietest)[BLOCK_X] = float_of(range.low);
        AT(float, arena, args.loudest)[BLOCK_X] = float_of(range.high);
        AT(int, arena, args.segments)[BLOCK_X] = judged;
    }
}

/// One block.
KERNEL(screen_rows)
{
    SHARED Reduction reduction;
    SHARED Histogram histogram;
    CentredRows const plane = args.plane;
    GLOBAL float const* const quietest = AT(float, arena, args.quietest);
    GLOBAL int const* const segments = AT(int, arena, args.segments);
    int judged = 0;
    for (int row = THREAD; row < plane.rows; row += block_size) {
        judged += segments[row] > 0 ? 1 : 0;
    }
    judged = block_count(&reduction, judged).total;
    float const typical = block_select(&reduction, &histogram, values_of(quietest, 0, plane.rows, of_floats, 0),
                                       median_rank(max(judged, 1)));
    for (int row = THREAD; row < plane.rows; row += block_size) {
        if (is_live(arena, plane.masks, row)) {
            report_of(arena, plane.masks, row)->status =
                screened(quietest[row], AT(float, arena, args.loudest)[row], segments[row], typical,
                         plane.padded.columns, args.dead_below, args.noisy_above);
        }
    }
}

KERNEL(silence_rows)
{
    if (!is_live(arena, args.masks, BLOCK_X)) {
        GLOBAL float* const row = centred_row(arena, other, args, BLOCK_X);
        for (int tick = THREAD; tick < args.padded.columns; tick += block_size) {
            row[tick] = 0;
        }
    }
}

} // namespace wirespeed::gpu
