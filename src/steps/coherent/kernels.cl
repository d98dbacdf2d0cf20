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

DEVICE GLOBAL float* cells_at(Memory arena, Memory other, RemovalPass pass, int place)
{
    return ROW(float, arena, pass.rows.cells, row_at(other, pass, place));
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
        _Pragma("unroll 4") for (int cell = THREAD; cell < (count); cell += block_size)                                \
        {                                                                                                              \
            float const each = (value);                                                                                \
            squares += is_within(each, sigma) ? each * each : 0;                                                       \
            kept += is_within(each, sigma) ? 1 : 0;                                                                    \
        }                                                                                                              \
        float4 const sums = block_sums(&reduction, four_of(squares, kept, 0, 0), 2);                                   \
        sigma = clipped_sigma(sums.x, sums.y);                                                                         \
    }

/// A block for each place.
KERNEL(link_rows)
{
    SHARED Reduction reduction;
    int const end = min(BLOCK_X + 1 + (int)link_reach, args.places);
    int next = BLOCK_X + 1;
    for (; next < end && !is_live_at(arena, other, args, next); ++next) {
    }
    int const cells = next < end && is_live_at(arena, other, args, BLOCK_X) ? args.medians.columns : 0;
    next = min(next, end - 1);
    float const own_sigma = total_noise_at(arena, other, args, BLOCK_X);
    float const next_sigma = total_noise_at(arena, other, args, next);
    float products = 0;
    float squares = 0;
    float count = 0;
    GLOBAL float const* const own_cells = cells_at(arena, other, args, BLOCK_X);
    GLOBAL float const* const next_cells = cells_at(arena, other, args, next);
    FOR_LOADED(6, float2, pair, cell, THREAD, cells, block_size, pair_of(own_cells[cell], next_cells[cell]), {
        bool const counts = is_within(pair.x, own_sigma) && is_within(pair.y, next_sigma);
        products += counts ? pair.x * pair.y : 0;
        squares += counts ? pair.x * pair.x : 0;
        count += counts ? 1 : 0;
    });
    float4 const sums = block_sums(&reduction, four_of(products, squares, count, 0), 3);
    if (THREAD == 0) {
        Link const link = {sums.z > 0 ? sums.x / sums.z : unknown(), sums.z > 0 ? sums.y / sums.z : 0};
        AT(Link, arena, args.links)[BLOCK_X] = link;
        AT(int, arena, args.live_rows)
        [BLOCK_X] = is_live_at(arena, other, args, BLOCK_X) ? row_at(other, args, BLOCK_X) : -1;
        AT(int, arena, args.slots)[BLOCK_X] = -1;
    }
}

/// A thread for each place.
KERNEL(judge_links)
{
    if (COLUMN < args.places) {
        AT(int, arena, args.verdicts)
        [COLUMN] = link_verdict(AT(Link, arena, args.links), args.places, COLUMN, args.medians.columns);
    }
}

/// A block for each slot.
KERNEL(find_groups)
{
    SHARED Reduction reduction;
    int const places = args.places;
    GLOBAL GroupPlace const* const list = AT(GroupPlace, other, args.list);
    GLOBAL int const* const verdicts = AT(int, arena, args.verdicts);
    int const beyond = min((BLOCK_X + 1) * (int)least_group, places); // the slot
    Range starts = {INT_MAX, -1};                                     // the first beyond it, and the last within it
    for (int place = BLOCK_X * least_group + THREAD; place < beyond + args.largest_group; place += block_size) {
        if (starts_group(list, verdicts, places, place)) {
            starts = widened(starts, place >= beyond ? place : INT_MAX, place < beyond ? place : -1);
        }
    }
    starts = block_range(&reduction, starts);
    int const size = starts.high >= 0 ? starts.low - starts.high : 0;
    FoundGroup const group = {starts.high, size >= least_group && size <= args.largest_group ? size : 0, 0, 0};
    for (int index = THREAD; index < group.size; index += block_size) {
        AT(int, arena, args.slots)[group.first + index] = BLOCK_X;
    }
    if (THREAD == 0) {
        AT(FoundGroup, arena, args.groups)[BLOCK_X] = group;
    }
}

/// For kernels that give each block `slots_per_block`.
#define FOR_OWN_SLOTS(slot)                                                                                            \
    FOR_ROLLED (int slot = BLOCK_X * slots_per_block;                                                                  \
                slot < min((BLOCK_X + 1) * (int)slots_per_block, args.medians.rows); ++slot)

/// A cell of the `index`th row of a group; `unknown()` if there is no such row, or it is not live.
DEVICE float cell_in(Memory arena, RemovalPass pass, FoundGroup group, int index, int cell)
{
    int const row = index < group.size ? AT(int, arena, pass.live_rows)[group.first + index] : -1;
    return row >= 0 ? ROW(float, arena, pass.rows.cells, row)[cell] : unknown();
}

/// A thread takes one cell of one slot through Batcher's merge exchange. The unknown values go to the top and the
/// bottom in turn, so the median ends in the middle. A block may be of any size.
DEVICE void take_median(Memory arena, RemovalPass pass, int slot)
{
    FoundGroup const group = AT(FoundGroup, arena, pass.groups)[slot];
    int const cell = BLOCK_Y * THREADS + THREAD;
    if (group.size == 0 || cell >= pass.medians.columns) {
        return;
    }
    float values[sorted_rows];
    FOR_UNROLLED (int index = 0; index < sorted_rows; ++index) {
        values[index] = cell_in(arena, pass, group, index, cell);
    }
    int known = 0;
    float filler = unknown();
    FOR_UNROLLED (int index = 0; index < sorted_rows; ++index) {
        bool const is_known = values[index] != unknown();
        values[index] = is_known ? values[index] : filler;
        filler = is_known ? filler : -filler;
        known += is_known ? 1 : 0;
    }
    FOR_UNROLLED (int level = 5; level >= 0; --level) {
        FOR_UNROLLED (int round = 6; round > 0; --round) {
            int const bit = 1 << level;
            int const distance = round == 6 ? bit : (1 << round) - bit;
            FOR_UNROLLED (int low = 0; low < sorted_rows; ++low) {
                if (round > level && low + distance < sorted_rows && ((low & bit) == 0) == (round == 6)) {
                    float const least = lesser(values[low], values[low + distance]);
                    values[low + distance] = greater(values[low], values[low + distance]);
                    values[low] = least;
                }
            }
        }
    }
    float const lower = values[sorted_rows / 2 - 1];
    float const upper = known % 2 == 0 ? values[sorted_rows / 2] : lower;
    ROW(float, arena, pass.medians, slot)[cell] = known >= least_group ? (lower + upper) / 2 : unknown();
}

KERNEL(take_medians)
{
    FOR_OWN_SLOTS (slot) {
        take_median(arena, args, slot);
    }
}

/// The same for groups of any size, by counting the values below a guess, one bit of it at a time.
DEVICE void take_wide_median(Memory arena, RemovalPass pass, int slot)
{
    FoundGroup const group = AT(FoundGroup, arena, pass.groups)[slot];
    int const cell = BLOCK_Y * THREADS + THREAD;
    if (group.size == 0 || cell >= pass.medians.columns) {
        return;
    }
    int known = 0;
    for (int index = 0; index < group.size; ++index) {
        known += cell_in(arena, pass, group, index, cell) != unknown() ? 1 : 0;
    }
    int lower = INT_MIN;
    int upper = INT_MIN;
    for (unsigned bit = 1U << 31; bit != 0; bit >>= 1) {
        int below_lower = 0;
        int below_upper = 0;
        for (int index = 0; index < group.size; ++index) {
            int const key = ordered_bits(bits_of(cell_in(arena, pass, group, index, cell)));
            below_lower += key < (int)(lower ^ bit) ? 1 : 0;
            below_upper += key < (int)(upper ^ bit) ? 1 : 0;
        }
        lower ^= below_lower <= (known - 1) / 2 ? bit : 0;
        upper ^= below_upper <= known / 2 ? bit : 0;
    }
    float const median = (float_of(ordered_bits(lower)) + float_of(ordered_bits(upper))) / 2;
    ROW(float, arena, pass.medians, slot)[cell] = known >= least_group ? median : unknown();
}

KERNEL(take_wide_medians)
{
    FOR_OWN_SLOTS (slot) {
        take_wide_median(arena, args, slot);
    }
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
    float4 const totals = block_sums(&reduction, four_of(live, linked, variances, widest), 4);
    float sigma = totals.w / fmax(totals.x, 1.F);

    int const cells = args.medians.columns;
    GLOBAL float const* const medians = ROW(float, arena, args.medians, BLOCK_X);
    FIND_NOISE_SIGMA(sigma, 3, cells, cell, medians[cell]);
    float curvature = 2 * sigma;
    FIND_NOISE_SIGMA(curvature, 3, cells, cell, curvature_at(medians, cells, cell));
    float const level = protection_level(sigma, args.protection_sigmas, args.least_protection, args.most_protection);
    PACK_ROW(ROW(unsigned, arena, args.strays, BLOCK_X), 32 * args.strays.columns, cell,
             cell < cells && strays(medians, cells, cell, level, args.protection_sigmas * curvature));
    if (THREAD == 0) {
        group->live_rows = (int)totals.x;
        group->gain = removal_gain(sigma, totals.z / fmax(totals.y, 1.F), (int)totals.x);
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
    int const count = is_live_at(arena, other, args, BLOCK_X) ? args.medians.columns : 0;
    GLOBAL float const* const cells = cells_at(arena, other, args, BLOCK_X);
    GLOBAL float const* const medians = ROW(float, arena, args.medians, group.first / least_group);
    float sigma = total_noise_at(arena, other, args, BLOCK_X);
    float products = 0;
    float median_squares = 0;
    FOR_LOADED(6, float2, pair, cell, THREAD, count, block_size, pair_of(cells[cell], medians[cell]), {
        bool const counts = tells_share(pair.x, pair.y, sigma);
        products += counts ? pair.y * pair.x : 0;
        median_squares += counts ? pair.y * pair.y : 0;
    });
    float4 const totals = block_sums(&reduction, four_of(products, median_squares, 0, 0), 2);
    float const share = share_from(totals.x, totals.y);
    FIND_NOISE_SIGMA(sigma, 2, count, cell, residual_of(cells[cell], medians[cell], share));
    PACK_ROW(ROW(unsigned, arena, args.loud, BLOCK_X), args.medians.columns, cell,
             count > 0 && is_loud(cells[cell], medians[cell], share, sigma));
    if (THREAD == 0 && 32 * (args.loud.columns - 1) >= args.medians.columns) { // a last cell that is not whole
        ROW(unsigned, arena, args.loud, BLOCK_X)[args.loud.columns - 1] = 0;
    }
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

/// Rows have room for whole cells.
DEVICE float4 common_in(Memory arena, RemovalPass pass, FoundGroup group, LOCAL Contribution const* rows, int cell)
{
    float4 sums = {0, 0, 0, 0};
    float shares = 0;
    int used = 0;
#pragma unroll 8
    for (int index = 0; index < group.size; ++index) {
        float4 const samples = ROW(float4, arena, pass.rows.anode.padded, rows[index].padded_row)[cell];
        bool const counts = (ROW(unsigned, arena, pass.unused, group.first + index)[cell / 32] >> cell % 32 & 1U) == 0;
        float const weight = counts ? rows[index].weight : 0;
        sums.x += weight * samples.x;
        sums.y += weight * samples.y;
        sums.z += weight * samples.z;
        sums.w += weight * samples.w;
        shares += weight * rows[index].share;
        used += counts ? 1 : 0;
    }
    float4 const known = {sums.x / shares, sums.y / shares, sums.z / shares, sums.w / shares};
    float4 const none = {unknown(), unknown(), unknown(), unknown()};
    return are_enough_rows(used, group.live_rows) && shares > 0 ? known : none;
}

/// A thread for each cell. A block may be of any size.
KERNEL(estimate_common)
{
    LOCAL Contribution* const rows = (LOCAL Contribution*)shared;
    int const cell = BLOCK_Y * THREADS + THREAD;
    FOR_OWN_SLOTS (slot) {
        FoundGroup const group = AT(FoundGroup, arena, args.groups)[slot];
        for (int index = THREAD; group.gain != 0 && index < group.size; index += THREADS) {
            Coupling const coupling = AT(Coupling, arena, args.couplings)[group.first + index];
            Contribution const own = {
                facts_of(other, args.rows.anode, row_at(other, args, group.first + index)).padded_row,
                weight_of(coupling), coupling.share};
            rows[index] = own;
        }
        BARRIER();
        if (group.gain != 0 && 4 * cell < args.common.columns) {
            ROW(float4, arena, args.common, slot)[cell] = common_in(arena, args, group, rows, cell);
        }
        BARRIER();
    }
}

/// A thread for each cell.
KERNEL(bridge_common)
{
    FOR_OWN_SLOTS (slot) {
        GLOBAL float const* const common = ROW(float, arena, args.common, slot);
        int const end =
            AT(FoundGroup, arena, args.groups)[slot].gain != 0 ? min(4 * COLUMN + 4, args.common.columns) : 0;
        for (int tick = 4 * COLUMN; tick < end; ++tick) {
            ROW(float, arena, args.bridged, slot)
            [tick] = common[tick] != unknown() ? common[tick] : bridged(common, args.common.columns, tick);
        }
    }
}

DEVICE float4 scaled_four(float4 values, float factor)
{
    return four_of(factor * values.x, factor * values.y, factor * values.z, factor * values.w);
}

/// A block for each place.
KERNEL(subtract_common)
{
    int const place = args.places - 1 - BLOCK_X; // first those still in the cache
    FoundGroup const group = group_at(arena, args, place);
    if (group.gain == 0 || !is_live_at(arena, other, args, place)) {
        return;
    }
    int const row = row_at(other, args, place);
    if (THREAD == 0) {
        report_of(arena, args.rows.anode.masks, row)->is_cleaned = 1;
    }
    float const share = group.gain * AT(Coupling, arena, args.couplings)[place].share;
    GLOBAL float4* const samples = (GLOBAL float4*)centred_row(arena, other, args.rows.anode, row);
    GLOBAL unsigned const* const masked = masked_ticks_of(arena, args.rows.anode.masks, row);
    int const ticks = args.common.columns;
    GLOBAL float4 const* const common = ROW(float4, arena, args.bridged, group.first / least_group);
    FOR_LOADED(4, float4, rest, cell, THREAD, (ticks + 3) / 4, block_size,
               less_where_known(samples[cell], scaled_four(common[cell], share), masked, 4 * cell, ticks), {
                   samples[cell] = rest;
                   put_cell(ROW(float, arena, args.rows.cells, row), rest, masked, cell);
               });
}

} // namespace wirespeed::gpu
