#pragma once

#include "steps/coherent/arguments.hpp"
#include "steps/survey/kernels.cl"

namespace wirespeed::gpu {

DEVICE int row_at(Memory other, RemovalPass pass, int place)
{
    return AT(GroupPlace, other, pass.list)[place].row;
}

DEVICE bool is_live_at(Memory arena, Memory other, RemovalPass pass, int place)
{
    return is_live(arena, pass.rows.anode.masks, row_at(other, pass, place));
}

DEVICE float total_noise_at(Memory arena, Memory other, RemovalPass pass, int place)
{
    return total_noise(noise_of(arena, pass.rows, row_at(other, pass, place)));
}

/// That of a place. It has no gain if the place is in none.
DEVICE FoundGroup group_at(Memory arena, RemovalPass pass, int place)
{
    FoundGroup const none = {0, 0, 0, 0};
    int const slot = AT(int, arena, pass.slots)[place];
    return slot >= 0 ? AT(FoundGroup, arena, pass.groups)[slot] : none;
}

/// Sets `sigma`, which starts too large, to the standard deviation of those values that are noise.
#define FIND_NOISE_SIGMA(sigma, rounds, count, cell, value)                                                            \
    for (int round = 0; round < (rounds); ++round) {                                                                   \
        float squares = 0;                                                                                             \
        float kept = 0;                                                                                                \
        for (int cell = THREAD; cell < (count); cell += block_size) {                                                  \
            float const each = (value);                                                                                \
            squares += is_within(each, sigma) ? each * each : 0;                                                       \
            kept += is_within(each, sigma) ? 1 : 0;                                                                    \
        }                                                                                                              \
        squares = block_sum(&reduction, squares);                                                                      \
        sigma = clipped_sigma(squares, block_sum(&reduction, kept));                                                   \
    }

/// A block for each place.
KERNEL(take_cells)
{
    int const row = row_at(other, args, BLOCK_X);
    bool const is_wanted = is_live(arena, args.rows.anode.masks, row);
    GLOBAL float const* const samples = centred_row(arena, other, args.rows.anode, row);
    GLOBAL unsigned const* const masked = masked_ticks_of(arena, args.rows.anode.masks, row);
    for (int cell = THREAD; cell < args.cells.columns; cell += block_size) {
        ROW(float, arena, args.cells, BLOCK_X)[cell] = is_wanted ? cell_of(samples, masked, cell) : unknown();
    }
    if (THREAD == 0) {
        AT(int, arena, args.slots)[BLOCK_X] = -1;
    }
}

/// A block for each place.
KERNEL(link_rows)
{
    SHARED Reduction reduction;
    int const end = min(BLOCK_X + 1 + (int)link_reach, args.cells.rows);
    int next = BLOCK_X + 1;
    for (; next < end && !is_live_at(arena, other, args, next); ++next) {
    }
    int const cells = next < end && is_live_at(arena, other, args, BLOCK_X) ? args.cells.columns : 0;
    next = min(next, end - 1);
    float const own_sigma = total_noise_at(arena, other, args, BLOCK_X);
    float const next_sigma = total_noise_at(arena, other, args, next);
    float products = 0;
    float squares = 0;
    float count = 0;
    for (int cell = THREAD; cell < cells; cell += block_size) {
        float const own = ROW(float, arena, args.cells, BLOCK_X)[cell];
        float const beside = ROW(float, arena, args.cells, next)[cell];
        if (is_within(own, own_sigma) && is_within(beside, next_sigma)) {
            products += own * beside;
            squares += own * own;
            count += 1;
        }
    }
    products = block_sum(&reduction, products);
    squares = block_sum(&reduction, squares);
    count = block_sum(&reduction, count);
    if (THREAD == 0) {
        Link const link = {count > 0 ? products / count : unknown(), count > 0 ? squares / count : 0};
        AT(Link, arena, args.links)[BLOCK_X] = link;
    }
}

/// A thread for each place.
KERNEL(judge_links)
{
    if (COLUMN < args.cells.rows) {
        AT(int, arena, args.verdicts)
        [COLUMN] = link_verdict(AT(Link, arena, args.links), args.cells.rows, COLUMN, args.cells.columns);
    }
}

/// A thread for each slot.
KERNEL(find_groups)
{
    int const slot = COLUMN;
    int const places = args.cells.rows;
    if (slot >= args.medians.rows) {
        return;
    }
    GLOBAL GroupPlace const* const list = AT(GroupPlace, other, args.list);
    GLOBAL int const* const verdicts = AT(int, arena, args.verdicts);
    FoundGroup group = {-1, 0, 0, 0};
    for (int place = slot * least_group; place < min((slot + 1) * (int)least_group, places); ++place) {
        group.first = starts_group(list, verdicts, places, place) ? place : group.first;
    }
    int end = group.first + 1;
    for (; group.first >= 0 && !starts_group(list, verdicts, places, end); ++end) {
    }
    group.size = end - group.first >= least_group && end - group.first <= args.sorted_size ? end - group.first : 0;
    for (int place = group.first; place < group.first + group.size; ++place) {
        AT(int, arena, args.slots)[place] = slot;
    }
    AT(FoundGroup, arena, args.groups)[slot] = group;
}

/// A thread sorts one cell of one slot, in its own column of shared memory. A block may be of any size.
KERNEL(take_medians)
{
    FoundGroup const group = AT(FoundGroup, arena, args.groups)[BLOCK_X];
    int const cell = BLOCK_Y * THREADS + THREAD;
    if (group.size == 0 || cell >= args.cells.columns) {
        return;
    }
    LOCAL float* const column = shared + THREAD;
    int known = 0;
#pragma unroll 8
    for (int index = 0; index < group.size; ++index) {
        float const value = ROW(float, arena, args.cells, group.first + index)[cell];
        column[index * THREADS] = value;
        known += value != unknown() ? 1 : 0;
    }
    for (int index = 0; index < args.comparisons; ++index) {
        uchar2 const places = AT(uchar2, other, args.sorting)[index];
        if (places.y < group.size) {
            float const a = column[places.x * THREADS];
            float const b = column[places.y * THREADS];
            column[places.x * THREADS] = fmin(a, b);
            column[places.y * THREADS] = fmax(a, b);
        }
    }
    GLOBAL float* const medians = ROW(float, arena, args.medians, BLOCK_X);
    medians[cell] =
        known >= least_group ? (column[(known - 1) / 2 * THREADS] + column[known / 2 * THREADS]) / 2 : unknown();
}

/// A block for each slot.
KERNEL(weigh_groups)
{
    SHARED Reduction reduction;
    GLOBAL FoundGroup* const group = AT(FoundGroup, arena, args.groups) + BLOCK_X;
    int const size = group->size;
    if (size == 0) {
        return;
    }
    float live = 0;
    float linked = 0;
    float variances = 0;
    float widest = 0;
    for (int place = group->first + THREAD; place < group->first + size; place += block_size) {
        bool const counts = is_live_at(arena, other, args, place);
        live += counts ? 1 : 0;
        linked += AT(Link, arena, args.links)[place].covariance != unknown() ? 1 : 0;
        variances += AT(Link, arena, args.links)[place].variance;
        widest += counts ? total_noise_at(arena, other, args, place) : 0;
    }
    live = block_sum(&reduction, live);
    linked = block_sum(&reduction, linked);
    variances = block_sum(&reduction, variances);
    float sigma = block_sum(&reduction, widest) / fmax(live, 1.F);

    int const cells = args.cells.columns;
    GLOBAL float const* const medians = ROW(float, arena, args.medians, BLOCK_X);
    FIND_NOISE_SIGMA(sigma, 3, cells, cell, medians[cell]);
    float curvature = 2 * sigma;
    FIND_NOISE_SIGMA(curvature, 3, cells, cell, curvature_at(medians, cells, cell));
    float const level = protection_level(sigma, args.protection_sigmas, args.least_protection, args.most_protection);
    PACK_ROW(ROW(unsigned, arena, args.strays, BLOCK_X), 32 * args.strays.columns, cell,
             cell < cells && strays(medians, cells, cell, level, args.protection_sigmas * curvature));
    if (THREAD == 0) {
        group->live_rows = (int)live;
        group->gain = removal_gain(sigma, variances / fmax(linked, 1.F), (int)live);
    }
}

/// A block for each place.
KERNEL(couple_rows)
{
    SHARED Reduction reduction;
    FoundGroup const group = group_at(arena, args, BLOCK_X);
    if (group.gain == 0) {
        return;
    }
    int const count = is_live_at(arena, other, args, BLOCK_X) ? args.cells.columns : 0;
    GLOBAL float const* const cells = ROW(float, arena, args.cells, BLOCK_X);
    GLOBAL float const* const medians = ROW(float, arena, args.medians, group.first / least_group);
    float sigma = total_noise_at(arena, other, args, BLOCK_X);
    float products = 0;
    float median_squares = 0;
    for (int cell = THREAD; cell < count; cell += block_size) {
        if (tells_share(cells[cell], medians[cell], sigma)) {
            products += medians[cell] * cells[cell];
            median_squares += medians[cell] * medians[cell];
        }
    }
    products = block_sum(&reduction, products);
    float const share = share_from(products, block_sum(&reduction, median_squares));
    FIND_NOISE_SIGMA(sigma, 2, count, cell, residual_of(cells[cell], medians[cell], share));
    PACK_ROW(ROW(unsigned, arena, args.loud, BLOCK_X), 32 * args.loud.columns, cell,
             cell < count && is_loud(cells[cell], medians[cell], share, sigma));
    if (THREAD == 0) {
        Coupling const coupling = {share, count > 0 ? sigma * sigma : unknown()};
        AT(Coupling, arena, args.couplings)[BLOCK_X] = coupling;
    }
}

/// A small block for each place. Signal reaches the neighbouring wires too.
KERNEL(widen_signal)
{
    FoundGroup const group = group_at(arena, args, BLOCK_X);
    int const words = args.loud.columns;
    int const row = row_at(other, args, BLOCK_X);
    GLOBAL unsigned const* const masked = masked_ticks_of(arena, args.rows.anode.masks, row);
    for (int word = THREAD; group.gain != 0 && word < words; word += THREADS) {
        unsigned bits = widened_word(ROW(unsigned, arena, args.strays, group.first / least_group), words, word,
                                     args.protection_cells);
        for (int near = max(BLOCK_X - 1, group.first); near < min(BLOCK_X + 2, group.first + group.size); ++near) {
            bits |= widened_word(ROW(unsigned, arena, args.loud, near), words, word, signal_reach);
        }
        for (int cell = 32 * word; masked && cell < 32 * (word + 1) && 4 * cell < args.common.columns; ++cell) {
            bits |= (masked[cell / 8] >> (4 * cell % 32) & 15U) != 0 ? 1U << cell % 32 : 0U;
        }
        ROW(unsigned, arena, args.unused, BLOCK_X)
        [word] = is_live(arena, args.rows.anode.masks, row) ? bits : 0xFFFFFFFFU;
    }
}

/// A thread for each cell of each slot. Rows have room for whole cells.
KERNEL(estimate_common)
{
    FoundGroup const group = AT(FoundGroup, arena, args.groups)[BLOCK_X];
    int const cell = COLUMN;
    if (group.gain == 0 || 4 * cell >= args.common.columns) {
        return;
    }
    float4 sums = {0, 0, 0, 0};
    float shares = 0;
    int used = 0;
#pragma unroll 8
    for (int place = group.first; place < group.first + group.size; ++place) {
        Coupling const coupling = AT(Coupling, arena, args.couplings)[place];
        float4 const samples =
            ((GLOBAL float4 const*)centred_row(arena, other, args.rows.anode, row_at(other, args, place)))[cell];
        bool const counts = !is_set(ROW(unsigned, arena, args.unused, place), cell);
        float const weight = counts ? weight_of(coupling) : 0;
        sums.x += weight * samples.x;
        sums.y += weight * samples.y;
        sums.z += weight * samples.z;
        sums.w += weight * samples.w;
        shares += weight * coupling.share;
        used += counts ? 1 : 0;
    }
    float4 const known = {sums.x / shares, sums.y / shares, sums.z / shares, sums.w / shares};
    float4 const none = {unknown(), unknown(), unknown(), unknown()};
    ROW(float4, arena, args.common, BLOCK_X)
    [cell] = are_enough_rows(used, group.live_rows) && shares > 0 ? known : none;
}

/// A thread for each cell of each slot.
KERNEL(bridge_common)
{
    GLOBAL float const* const common = ROW(float, arena, args.common, BLOCK_X);
    int const end =
        AT(FoundGroup, arena, args.groups)[BLOCK_X].gain != 0 ? min(4 * COLUMN + 4, args.common.columns) : 0;
    for (int tick = 4 * COLUMN; tick < end; ++tick) {
        ROW(float, arena, args.bridged, BLOCK_X)
        [tick] = common[tick] != unknown() ? common[tick] : bridged(common, args.common.columns, tick);
    }
}

/// A block for each place.
KERNEL(subtract_common)
{
    FoundGroup const group = group_at(arena, args, BLOCK_X);
    if (group.gain == 0 || !is_live_at(arena, other, args, BLOCK_X)) {
        return;
    }
    int const row = row_at(other, args, BLOCK_X);
    if (THREAD == 0) {
        report_of(arena, args.rows.anode.masks, row)->is_cleaned = 1;
    }
    float const share = group.gain * AT(Coupling, arena, args.couplings)[BLOCK_X].share;
    GLOBAL float4* const samples = (GLOBAL float4*)centred_row(arena, other, args.rows.anode, row);
    GLOBAL unsigned const* const masked = masked_ticks_of(arena, args.rows.anode.masks, row);
    for (int cell = THREAD; 4 * cell < args.common.columns; cell += block_size) {
        float4 const common = ROW(float4, arena, args.bridged, group.first / least_group)[cell];
        float4 const amounts = {share * common.x, share * common.y, share * common.z, share * common.w};
        samples[cell] = less_where_known(samples[cell], amounts, masked, 4 * cell, args.common.columns);
    }
}

} // namespace wirespeed::gpu
