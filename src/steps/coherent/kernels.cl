#pragma once

#include "steps/baseline/kernels.cl"
#include "steps/coherent/arguments.hpp"
#include "steps/coherent/rules.hpp"

namespace wirespeed::gpu {

/// A thread sorts one tick of one board, in its own column of shared memory. A block may be of any size.
KERNEL(take_board_medians)
{
    int const tick = BLOCK_Y * THREADS + THREAD;
    if (tick >= args.common.columns) {
        return;
    }
    LOCAL float* const column = shared + THREAD;
    int live = 0;
    for (int place = 0; place < args.boards.columns; ++place) {
        int const row = ROW(int, other, args.boards, BLOCK_X)[place];
        bool const counts =
            is_live(arena, args.plane.masks, row) && !is_set(masked_ticks_of(arena, args.plane.masks, row), tick);
        column[place * THREADS] = counts ? centred_row(arena, other, args.plane, row)[tick] : unknown();
        live += counts ? 1 : 0;
    }
    for (int index = 0; index < args.comparisons; ++index) {
        uchar2 const places = AT(uchar2, other, args.sorting)[index];
        float const a = column[places.x * THREADS];
        float const b = column[places.y * THREADS];
        column[places.x * THREADS] = fmin(a, b);
        column[places.y * THREADS] = fmax(a, b);
    }
    GLOBAL float* const common = ROW(float, arena, args.common, BLOCK_X);
    common[tick] =
        live >= least_rows_on_board ? (column[(live - 1) / 2 * THREADS] + column[live / 2 * THREADS]) / 2 : unknown();
}

/// A block for each board.
KERNEL(protect_signal)
{
    SHARED Reduction reduction;
    SHARED Histogram histogram;
    int const ticks = args.common.columns;
    GLOBAL float* const common = ROW(float, arena, args.common, BLOCK_X);
    GLOBAL unsigned* const strays = ROW(unsigned, arena, args.strays, BLOCK_X);
    int known = 0;
    for (int tick = THREAD; tick < ticks; tick += block_size) {
        known += common[tick] != unknown() ? 1 : 0;
    }
    known = block_count(&reduction, known).total;
    Values const sizes = values_of(common, 0, ticks, of_distances, 0);
    float const level = protection_level(block_select(&reduction, &histogram, sizes, median_rank(max(known, 1))),
                                         args.protection_sigmas, args.least_protection, args.most_protection);
    for (int tick = THREAD; known < ticks && tick < ticks; tick += block_size) {
        common[tick] = common[tick] != unknown() ? common[tick] : 0;
    }
    BARRIER();
    PACK_ROW(strays, ticks, tick, value_at(sizes, tick) > level);
    BARRIER();
    for (Stretch bridge = next_bridge(strays, ticks, 0, args.protection_ticks); bridge.first < ticks;
         bridge = next_bridge(strays, ticks, bridge.end, args.protection_ticks)) {
        for (int tick = bridge.first + THREAD; tick < bridge.end; tick += block_size) {
            common[tick] = bridged(common, ticks, bridge, tick);
        }
    }
}

KERNEL(fit_slopes)
{
    SHARED Reduction reduction;
    GLOBAL float const* const row = centred_row(arena, other, args.plane, BLOCK_X);
    GLOBAL float const* const common = ROW(float, arena, args.common, AT(int, other, args.board_of_row)[BLOCK_X]);
    GLOBAL unsigned const* const masked = masked_ticks_of(arena, args.plane.masks, BLOCK_X);
    float const quietest = AT(float, arena, args.quietest)[BLOCK_X];
    float products = 0;
    float squares = 0;
    for (int tick = THREAD; tick < args.common.columns; tick += block_size) {
        float const counted = is_noise(row[tick], common[tick], quietest) && !is_set(masked, tick) ? common[tick] : 0;
        products += counted * row[tick];
        squares += counted * common[tick];
    }
    products = block_sum(&reduction, products);
    squares = block_sum(&reduction, squares);
    if (THREAD == 0) {
        AT(float, arena, args.slopes)[BLOCK_X] = squares > 0 ? products / squares : 0;
    }
}

KERNEL(subtract_common)
{
    if (!is_live(arena, args.plane.masks, BLOCK_X)) {
        return;
    }
    GLOBAL float const* const slopes = AT(float, arena, args.slopes);
    int const board = AT(int, other, args.board_of_row)[BLOCK_X];
    float sum = 0;
    int count = 0;
    for (int place = LANE; place < args.boards.columns; place += warp_size) {
        int const neighbour = ROW(int, other, args.boards, board)[place];
        if (is_live(arena, args.plane.masks, neighbour)) {
            sum += slopes[neighbour];
            count += 1;
        }
    }
    float const share = coupling(slopes[BLOCK_X], warp_sum(sum) / (float)warp_count(count));
    GLOBAL float* const row = centred_row(arena, other, args.plane, BLOCK_X);
    GLOBAL float const* const common = ROW(float, arena, args.common, board);
    GLOBAL unsigned const* const masked = masked_ticks_of(arena, args.plane.masks, BLOCK_X);
    for (int tick = THREAD; tick < args.common.columns; tick += block_size) {
        float const cleaned = row[tick] - share * common[tick];
        row[tick] = is_set(masked, tick) ? 0 : cleaned;
    }
}

} // namespace wirespeed::gpu
