#pragma once

#include "steps/level/arguments.hpp"
#include "steps/survey/kernels.cl"

namespace wirespeed::gpu {

/// A small block for each row.
KERNEL(track_baselines)
{
    SHARED Track track;
    CentredRows const anode = args.rows.anode;
    RowFacts const facts = facts_of(other, anode, BLOCK_X);
    TrackedRow row;
    row.segments = segments_of(arena, args.rows, BLOCK_X);
    row.segments.count = is_live(arena, anode.masks, BLOCK_X) ? row.segments.count : 0;
    row.findings = findings_of(arena, anode.masks, BLOCK_X);
    row.baseline = ROW(float, arena, args.baselines, BLOCK_X);
    for (int stage = 0; stage < most_capacitors; ++stage) {
        row.decays[stage] = AT(float, other, args.decays)[facts.plane * most_capacitors + stage];
    }
    row.own = noise_of(arena, args.rows, BLOCK_X);
    row.usual = usual_noise(typical_of(arena, args.rows, facts), facts);
    row.collects = facts.collects;
    row.finds_dips = args.finds_dips;
    track_baseline(&track, row, whole_block());
}

/// A block for each row, and a thread for four ticks at a time. Rows have room for whole fours.
KERNEL(subtract_baselines)
{
    CentredRows const anode = args.rows.anode;
    if (!is_live(arena, anode.masks, BLOCK_X)) {
        return;
    }
    GLOBAL float4* const row = (GLOBAL float4*)centred_row(arena, other, anode, BLOCK_X);
    GLOBAL float const* const baseline = ROW(float, arena, args.baselines, BLOCK_X);
    GLOBAL unsigned const* const masked = masked_ticks_of(arena, anode.masks, BLOCK_X);
    int const count = args.baselines.columns;
    GLOBAL float* const cells = ROW(float, arena, args.rows.cells, BLOCK_X);
    int const ticks = anode.padded.columns;
    FOR_LOADED(4, float4, samples, cell, THREAD, (ticks + 3) / 4, block_size, row[cell], {
        StraightLine const line = baseline_from(baseline, count, 4 * cell);
        float4 const amounts =
            four_of(line.level, line.level + line.slope, line.level + 2 * line.slope, line.level + 3 * line.slope);
        float4 const rest = less_where_known(samples, amounts, masked, 4 * cell, ticks);
        row[cell] = rest;
        put_cell(cells, rest, masked, cell);
    });
    for (int word = THREAD; word < args.unquiet.columns; word += block_size) {
        ROW(unsigned, arena, args.unquiet, BLOCK_X)
        [word] =
            unquiet_word(findings_of(arena, anode.masks, BLOCK_X), count, masked_slices_of(arena, anode.masks, BLOCK_X),
                         word, args.slices, args.slices_per_period, args.ticks_per_period);
    }
}

} // namespace wirespeed::gpu
