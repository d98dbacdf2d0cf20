#pragma once

#include "steps/baseline/kernels.cl"
#include "steps/survey/arguments.hpp"

namespace wirespeed::gpu {

// These four are for the later steps' kernels too.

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

DEVICE void put_cell(GLOBAL float* cells, float4 samples, GLOBAL unsigned const* masked, int cell)
{
    cells[cell] = cell_of(samples.x, samples.y, samples.z, samples.w, masked, cell);
}

/// As `survey_segment`, with wide loads for all but the last.
DEVICE Summary summary_of(GLOBAL float const* row, GLOBAL unsigned const* masked, int ticks, int segment)
{
    int const first = first_tick_of(segment, ticks);
    int const end = first + segment_ticks;
    Summary const none = {unknown(), unknown(), unknown(), unknown()};
    if (!are_usable(masked, ticks, first, end)) {
        return none;
    }
    float window[segment_ticks + 4];
    if (first % 8 == 0) {
        FOR_UNROLLED (int part = 0; part < segment_ticks; part += 8) {
            load_eight(row + first + part, window + 2 + part);
        }
    } else {
        FOR_UNROLLED (int index = 0; index < segment_ticks; ++index) {
            window[2 + index] = row[first + index];
        }
    }
    FOR_UNROLLED (int index = 0; index < 2; ++index) {
        window[index] = row[max(first - 2 + index, 0)];
        window[segment_ticks + 2 + index] = row[min(end + index, ticks - 1)];
    }
    return summarise(window + 2, are_usable(masked, ticks, first - 2, first), are_usable(masked, ticks, end, end + 2));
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
        store_summary(segments, segment, summary_of(row, masked, anode.padded.columns, segment));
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

/// 0 for a row that says nothing of its plane, 2 for a plausible one, and 1 for any other.
DEVICE int worth_as_example(Memory arena, Memory other, SurveyPass pass, int row)
{
    RowFacts const facts = facts_of(other, pass.rows.anode, row);
    if (!is_live(arena, pass.rows.anode.masks, row) || noise_of(arena, pass.rows, row).slow == unknown()) {
        return 0;
    }
    return pass.knows_noise != 0 && is_plausible(noise_of(arena, pass.rows, row).fine, facts.noise) ? 2 : 1;
}

/// A block for each plane and scale.
KERNEL(find_typical_noise)
{
    SHARED Reduction reduction;
    SHARED Histogram histogram;
    int const first = args.first_rows[BLOCK_X];
    int const end = args.first_rows[BLOCK_X + 1];
    int measured = 0;
    int plausible = 0;
    for (int row = first + THREAD; row < end; row += block_size) {
        int const worth = worth_as_example(arena, other, args, row);
        measured += worth > 0 ? 1 : 0;
        plausible += worth > 1 ? 1 : 0;
    }
    measured = block_count(&reduction, measured).total;
    BARRIER();
    plausible = block_count(&reduction, plausible).total;
    int const least_worth = are_enough_examples(plausible, measured) ? 2 : 1;

    GLOBAL float* const ratios = ROW(float, arena, args.candidates, BLOCK_Y);
    for (int row = first + THREAD; row < end; row += block_size) {
        float const own = AT(float, arena, args.rows.noise)[noise_scales * row + BLOCK_Y];
        ratios[row] = worth_as_example(arena, other, args, row) >= least_worth
                          ? own / facts_of(other, args.rows.anode, row).noise
                          : unknown();
    }
    BARRIER();
    float const typical = block_select(&reduction, &histogram, values_of(ratios + first, 0, end - first, of_floats, 0),
                                       median_rank(max(least_worth == 2 ? plausible : measured, 1)));
    if (THREAD == 0) {
        AT(float, arena, args.rows.typical)[noise_scales * BLOCK_X + BLOCK_Y] = typical;
    }
}

/// A block for each row.
KERNEL(take_cells)
{
    GLOBAL float4 const* const row = (GLOBAL float4 const*)centred_row(arena, other, args.anode, BLOCK_X);
    GLOBAL unsigned const* const masked = masked_ticks_of(arena, args.anode.masks, BLOCK_X);
    for (int cell = THREAD; cell < args.cells.columns; cell += block_size) {
        put_cell(ROW(float, arena, args.cells, BLOCK_X), row[cell], masked, cell);
    }
}

} // namespace wirespeed::gpu
