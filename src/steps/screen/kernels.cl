#pragma once

#include "steps/screen/arguments.hpp"
#include "steps/screen/rules.hpp"
#include "steps/survey/kernels.cl"

namespace wirespeed::gpu {

// Each kernel has a small block for each row.

/// A row that is not live has no segments.
DEVICE ScreenedRow screened_row(Memory arena, Memory other, SurveyedRows rows)
{
    RowFacts const facts = facts_of(other, rows.anode, BLOCK_X);
    AdcNoise const usual = usual_noise(typical_of(arena, rows, facts), facts);
    ScreenedRow row = {centred_row(arena, other, rows.anode, BLOCK_X),
                       masked_ticks_of(arena, rows.anode.masks, BLOCK_X),
                       findings_of(arena, rows.anode.masks, BLOCK_X),
                       segments_of(arena, rows, BLOCK_X),
                       rows.anode.padded.columns,
                       rough_level(noise_of(arena, rows, BLOCK_X), usual),
                       stuck_level(usual),
                       facts.sharpness};
    row.segments.count = is_live(arena, rows.anode.masks, BLOCK_X) ? row.segments.count : 0;
    return row;
}

KERNEL(screen_segments)
{
    SHARED unsigned wild[most_segments];
    ScreenedRow const row = screened_row(arena, other, args.rows);
    float const pedestal = report_of(arena, args.rows.anode.masks, BLOCK_X)->pedestal;
    for (int segment = THREAD; segment < row.segments.count; segment += THREADS) {
        row.findings[segment] = (unsigned short)saturation_in(row, segment, -pedestal, args.full_scale - pedestal);
    }
    repair_row(row, wild, whole_block());
    for (int segment = THREAD; segment < row.segments.count; segment += THREADS) {
        row.findings[segment] = (unsigned short)finding_in(row, segment, row.findings[segment]);
    }
}

KERNEL(mask_faults)
{
    SHARED FaultTally tally;
    RowMasks const masks = args.rows.anode.masks;
    ScreenedRow const row = screened_row(arena, other, args.rows);
    if (THREAD == 0) {
        FaultTally const none = {0, 0, 0, 0, 0};
        tally = none;
    }
    BARRIER();
    mask_findings(row, report_of(arena, masks, BLOCK_X), ROW(unsigned, arena, masks.ticks, BLOCK_X),
                  ROW(unsigned, arena, masks.slices, BLOCK_X), args.slices, args.slices_per_period,
                  args.ticks_per_period, &tally, whole_block());
    BARRIER();
    bool const is_kept = is_live(arena, masks, BLOCK_X);
    for (int segment = THREAD; tally.masked_segments > 0 && segment < row.segments.count; segment += THREADS) {
        int const end = !is_kept || (row.findings[segment] & reason_bits) != 0 ? (segment + 1) * segment_ticks : 0;
        for (int tick = segment * segment_ticks; tick < min(end, row.ticks);
             tick += 4) { // rows have room for whole fours
            *(GLOBAL float4*)(row.samples + tick) = four_of(0, 0, 0, 0);
        }
    }
}

KERNEL(screen_rows)
{
    SHARED int status;
    CentredRows const anode = args.rows.anode;
    if (THREAD == 0) {
        RowFacts const facts = facts_of(other, anode, BLOCK_X);
        status = row_live;
        if (is_live(arena, anode.masks, BLOCK_X)) {
            status = verdict_on(segments_of(arena, args.rows, BLOCK_X), noise_of(arena, args.rows, BLOCK_X),
                                typical_of(arena, args.rows, facts), facts, args.knows_noise != 0, args.dead_below,
                                args.noisy_above);
            report_of(arena, anode.masks, BLOCK_X)->status = status;
        }
    }
    BARRIER();
    GLOBAL float* const samples = centred_row(arena, other, anode, BLOCK_X);
    for (int tick = status != row_live ? THREAD : anode.padded.columns; tick < anode.padded.columns; tick += THREADS) {
        samples[tick] = 0;
    }
}

} // namespace wirespeed::gpu
