#pragma once

#include "backend/gpu/kernels/block.cl"

namespace wirespeed::gpu {

DEVICE GLOBAL float* centred_row(Memory arena, Memory other, CentredRows plane, int row)
{
    return ROW(float, arena, plane.padded, AT(int, other, plane.padded_rows)[row]);
}

DEVICE bool is_live(Memory arena, CentredRows plane, int row)
{
    return row >= 0 && AT(RowReport, arena, plane.reports)[row].status == row_live;
}

/// A block for each row, whose teams take its segments in turn. An absent row counts as the roughest of all.
KERNEL(measure_roughness, CentredRows)
{
    SHARED Tally tally;
    GLOBAL float const* const row = centred_row(arena, other, given, OWN_ROW);
    int const ticks = given.padded.columns;
    int const count = segment_count(ticks);
    Range range = {INT_MAX, 0}; // of the bits, which sort as positive floats do
    for (int segment = TEAM; segment < count; segment += teams) {
        int const first = segment * ticks / count;
        int const end = (segment + 1) * ticks / count - roughness_lag;
        float sum = 0;
        for (int tick = first + TEAM_RANK; tick < end; tick += team_size) {
            sum += fabs(row[tick + roughness_lag] - row[tick]);
        }
        int const mean = bits_of(team_sum(sum) / (float)max(end - first, 1));
        range = widened(range, mean, mean);
    }
    range = block_range(&tally, range);
    if (THREAD == 0) {
        AT(float, arena, given.quietest)[OWN_ROW] = is_live(arena, given, OWN_ROW) ? float_of(range.low) : FLT_MAX;
        AT(float, arena, given.loudest)[OWN_ROW] = float_of(range.high);
    }
}

/// One block.
KERNEL(screen_rows, ScreeningPass)
{
    SHARED Tally tally;
    SHARED Histogram histogram;
    CentredRows const plane = given.plane;
    GLOBAL float const* const quietest = AT(float, arena, plane.quietest);
    int present = 0;
    for (int row = THREAD; row < plane.rows; row += block_size) {
        present += is_live(arena, plane, row) ? 1 : 0;
    }
    present = block_count(&tally, present).total;
    float const typical =
        block_select(&tally, &histogram, values_of(quietest, plane.rows, of_floats, 0), median_rank(max(present, 1)));
    for (int row = THREAD; row < plane.rows; row += block_size) {
        if (is_live(arena, plane, row)) {
            AT(RowReport, arena, plane.reports)
            [row].status = screened(quietest[row], AT(float, arena, plane.loudest)[row], typical, plane.padded.columns,
                                    given.dead_below, given.noisy_above);
        }
    }
}

KERNEL(silence_rows, CentredRows)
{
    if (!is_live(arena, given, OWN_ROW)) {
        GLOBAL float* const row = centred_row(arena, other, given, OWN_ROW);
        for (int tick = THREAD; tick < given.padded.columns; tick += block_size) {
            row[tick] = 0;
        }
    }
}

/// A thread sorts one tick of one board, in its own column of shared memory. A block may be of any size.
KERNEL(take_board_medians, RemovalPass)
{
    int const tick = OWN_PART * THREADS + THREAD;
    if (tick >= given.common.columns) {
        return;
    }
    LOCAL float* const column = shared + THREAD;
    int live = 0;
    for (int place = 0; place < given.boards.columns; ++place) {
        int const row = ROW(int, other, given.boards, OWN_ROW)[place];
        bool const counts = is_live(arena, given.plane, row);
        column[place * THREADS] = counts ? centred_row(arena, other, given.plane, row)[tick] : FLT_MAX;
        live += counts ? 1 : 0;
    }
    for (int index = 0; index < given.comparisons; ++index) {
        uchar2 const places = AT(uchar2, other, given.sorting)[index];
        float const a = column[places.x * THREADS];
        float const b = column[places.y * THREADS];
        column[places.x * THREADS] = fmin(a, b);
        column[places.y * THREADS] = fmax(a, b);
    }
    ROW(float, arena, given.common, OWN_ROW)
    [tick] = live >= least_rows_on_board ? (column[(live - 1) / 2 * THREADS] + column[live / 2 * THREADS]) / 2 : 0;
}

/// A block for each board.
KERNEL(protect_signal, RemovalPass)
{
    SHARED Tally tally;
    SHARED Histogram histogram;
    int const ticks = given.common.columns;
    GLOBAL float* const common = ROW(float, arena, given.common, OWN_ROW);
    GLOBAL unsigned* const strays = ROW(unsigned, arena, given.strays, OWN_ROW);
    Values const sizes = values_of(common, ticks, of_distances, 0);
    float const level = protection_level(block_median(&tally, &histogram, sizes), given.protection_sigmas,
                                         given.least_protection, given.most_protection);
    PACK_ROW(strays, ticks, tick, value_at(sizes, tick) > level);
    BARRIER();
    for (Stretch bridge = next_bridge(strays, ticks, 0, given.protection_ticks); bridge.first < ticks;
         bridge = next_bridge(strays, ticks, bridge.end, given.protection_ticks)) {
        for (int tick = bridge.first + THREAD; tick < bridge.end; tick += block_size) {
            common[tick] = bridged(common, ticks, bridge, tick);
        }
    }
}

KERNEL(fit_slopes, RemovalPass)
{
    SHARED Tally tally;
    GLOBAL float const* const row = centred_row(arena, other, given.plane, OWN_ROW);
    GLOBAL float const* const common = ROW(float, arena, given.common, AT(int, other, given.board_of_row)[OWN_ROW]);
    float const quietest = AT(float, arena, given.plane.quietest)[OWN_ROW];
    float products = 0;
    float squares = 0;
    for (int tick = THREAD; tick < given.common.columns; tick += block_size) {
        float const counted = is_noise(row[tick], common[tick], quietest) ? common[tick] : 0;
        products += counted * row[tick];
        squares += counted * common[tick];
    }
    products = block_sum(&tally, products);
    squares = block_sum(&tally, squares);
    if (THREAD == 0) {
        AT(float, arena, given.slopes)[OWN_ROW] = squares > 0 ? products / squares : 0;
    }
}

KERNEL(subtract_common, RemovalPass)
{
    if (!is_live(arena, given.plane, OWN_ROW)) {
        return;
    }
    GLOBAL float const* const slopes = AT(float, arena, given.slopes);
    int const board = AT(int, other, given.board_of_row)[OWN_ROW];
    float sum = 0;
    int count = 0;
    for (int place = TEAM_RANK; place < given.boards.columns; place += team_size) {
        int const neighbour = ROW(int, other, given.boards, board)[place];
        if (is_live(arena, given.plane, neighbour)) {
            sum += slopes[neighbour];
            count += 1;
        }
    }
    float const share = coupling(slopes[OWN_ROW], team_sum(sum) / (float)team_count(count));
    GLOBAL float* const row = centred_row(arena, other, given.plane, OWN_ROW);
    GLOBAL float const* const common = ROW(float, arena, given.common, board);
    for (int tick = THREAD; tick < given.common.columns; tick += block_size) {
        row[tick] -= share * common[tick];
    }
}

} // namespace wirespeed::gpu
