#pragma once

#include "steps/baseline/kernels.cl"
#include "steps/survey/arguments.hpp"

namespace wirespeed::gpu {

// These three are for the later steps' kernels too.

DEVICE Segments segments_of(Memory arena, SurveyedRows rows, int row)
{
    return segments_at(ROW(float, arena, rows.segments, row), rows.segments.columns / segment_arrays);
}

DEVICE AdcNoise noise_of(Memory arena, SurveyedRows rows, int row)
{
    return AT(AdcNoise, arena, rows.noise)[row];
}

DEVICE AdcNoise typical_of(Memory arena, SurveyedRows rows, RowFacts facts)
{
    return AT(AdcNoise, arena, rows.typical)[facts.plane];
}

DEVICE void measure_noise(Segments segments, int scale, GLOBAL float* noise)
{
    GLOBAL float const* const values = noise_source(segments, scale);
    int known = 0;
    for (int segment = LANE; segment < segments.count; segment += warp_size) {
        known += values[segment] != unknown() ? 1 : 0;
    }
    known = warp_count(known);
    float const quartile = warp_select(values, segments.count, known / 4);
    if (LANE == 0) {
        noise[scale] = noise_from_quartile(quartile, known, scale);
    }
}

/// A block for each row, and a thread for each segment.
KERNEL(survey_rows)
{
    SHARED Reduction reduction;
    CentredRows const anode = args.rows.anode;
    bool const is_wanted = needs_survey(*report_of(arena, anode.masks, BLOCK_X), args.is_repeat != 0);
    GLOBAL float const* const row = centred_row(arena, other, anode, BLOCK_X);
    GLOBAL unsigned const* const masked = masked_ticks_of(arena, anode.masks, BLOCK_X);
    Segments const segments = segments_of(arena, args.rows, BLOCK_X);
    int const count = is_wanted ? segments.count : 0;
    for (int segment = THREAD; segment < count; segment += block_size) {
        int const first = segment * segment_ticks;
        if (are_usable(masked, anode.padded.columns, first - 2, first + segment_ticks + 2)) {
            float window[segment_ticks + 4];
            for (int part = 0; part < segment_ticks; part += 8) {
                load_eight(row + first + part, window + 2 + part);
            }
            for (int index = 0; index < 2; ++index) {
                window[index] = row[first - 2 + index];
                window[segment_ticks + 2 + index] = row[first + segment_ticks + index];
            }
            store_summary(segments, segment, summarise(window + 2, 0, segment_ticks));
        } else {
            survey_segment(row, masked, anode.padded.columns, segments, segment);
        }
    }
    BARRIER();
    for (int segment = THREAD; segment < count; segment += block_size) {
        segments.change[segment] = change_at(segments, segment);
    }
    BARRIER();
    GLOBAL float* const noise = AT(float, arena, args.rows.noise) + noise_scales * BLOCK_X;
    for (int scale = WARP; is_wanted && scale < noise_scales; scale += warps) {
        measure_noise(segments, scale, noise);
    }
    BARRIER();
    int pulses = 0;
    for (int segment = THREAD; segment < count; segment += block_size) {
        pulses += holds_pulse(segments.spread[segment], noise[0]) ? 1 : 0;
    }
    pulses = block_count(&reduction, pulses).total;
    if (is_wanted && THREAD == 0) {
        GLOBAL RowReport* const report = report_of(arena, anode.masks, BLOCK_X);
        report->noise = noise[0] != unknown() ? noise[0] / facts_of(other, anode, BLOCK_X).noise : 0;
        report->pulses = pulses;
    }
}

/// 0 for a row that says nothing of the block's plane, 2 for a plausible one, and 1 for any other.
DEVICE int worth_as_example(Memory arena, Memory other, SurveyPass pass, int row)
{
    RowFacts const facts = facts_of(other, pass.rows.anode, row);
    if (facts.plane != BLOCK_X || !is_live(arena, pass.rows.anode.masks, row) ||
        noise_of(arena, pass.rows, row).slow == unknown()) {
        return 0;
    }
    return pass.knows_noise != 0 && is_plausible(noise_of(arena, pass.rows, row).fine, facts.noise) ? 2 : 1;
}

/// A block for each plane and scale.
KERNEL(find_typical_noise)
{
    SHARED Reduction reduction;
    SHARED Histogram histogram;
    int const rows = args.rows.anode.rows;
    int measured = 0;
    int plausible = 0;
    for (int row = THREAD; row < rows; row += block_size) {
        int const worth = worth_as_example(arena, other, args, row);
        measured += worth > 0 ? 1 : 0;
        plausible += worth > 1 ? 1 : 0;
    }
    measured = block_count(&reduction, measured).total;
    BARRIER();
    plausible = block_count(&reduction, plausible).total;
    int const least_worth = are_enough_examples(plausible, measured) ? 2 : 1;

    GLOBAL float* const ratios = ROW(float, arena, args.candidates, BLOCK_X* noise_scales + BLOCK_Y);
    for (int row = THREAD; row < rows; row += block_size) {
        float const own = AT(float, arena, args.rows.noise)[noise_scales * row + BLOCK_Y];
        ratios[row] = worth_as_example(arena, other, args, row) >= least_worth
                          ? own / facts_of(other, args.rows.anode, row).noise
                          : unknown();
    }
    BARRIER();
    float const typical = block_select(&reduction, &histogram, values_of(ratios, 0, rows, of_floats, 0),
                                       median_rank(max(least_worth == 2 ? plausible : measured, 1)));
    if (THREAD == 0) {
        AT(float, arena, args.rows.typical)[noise_scales * BLOCK_X + BLOCK_Y] = typical;
    }
}

} // namespace wirespeed::gpu
