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

/// By one warp, from the values of a row's segments.
DEVICE float noise_from(LOCAL float const* values, int count, int scale)
{
    int known = 0;
    FOR_ROLLED (int segment = LANE; segment < count; segment += warp_size) {
        known += values[segment] != unknown() ? 1 : 0;
    }
    known = warp_count(known);
    return noise_from_quartile(warp_select(values, count, known / 4), known, scale);
}

/// A block for each row, and a thread for each segment.
KERNEL(survey_rows)
{
    SHARED float means[most_segments];
    SHARED float sources[noise_scales][most_segments]; // of each member of AdcNoise
    CentredRows const anode = args.rows.anode;
    int const index = args.is_repeat != 0 ? BLOCK_X : anode.rows - 1 - BLOCK_X; // first those still in the cache
    GLOBAL RowReport* const report = report_of(arena, anode.masks, index);
    bool const is_wanted = needs_survey(*report, args.is_repeat != 0);
    GLOBAL float const* const row = centred_row(arena, other, anode, index);
    GLOBAL unsigned const* const masked = masked_ticks_of(arena, anode.masks, index);
    Segments const segments = segments_of(arena, args.rows, index);
    int const count = is_wanted ? segments.count : 0;
    FOR_ROLLED (int segment = THREAD; segment < count; segment += block_size) {
        Summary const summary = summary_of(row, masked, anode.padded.columns, segment);
        store_summary(segments, segment, summary);
        means[segment] = summary.mean;
        sources[0][segment] = summary.spread;
        sources[2][segment] = summary.roughness;
    }
    BARRIER();
    FOR_ROLLED (int segment = THREAD; segment < count; segment += block_size) {
        sources[1][segment] = change_from(segment > 0 ? means[segment - 1] : unknown(), means[segment]);
        segments.change[segment] = sources[1][segment];
    }
    BARRIER();
    FOR_ROLLED (int scale = WARP; is_wanted && scale < noise_scales; scale += warps) {
        float const noise = noise_from(sources[scale], count, scale);
        int pulses = 0;
        FOR_ROLLED (int segment = LANE; scale == 0 && segment < count; segment += warp_size) {
            pulses += holds_pulse(sources[0][segment], noise) ? 1 : 0;
        }
        pulses = warp_count(pulses);
        if (LANE == 0) {
            AT(float, arena, args.rows.noise)[noise_scales * index + scale] = noise;
        }
        if (LANE == 0 && scale == 0) {
            report->noise = noise != unknown() ? noise / facts_of(other, anode, index).noise : 0;
            report->pulses = pulses;
        }
    }
}

/// What a row says of its plane's noise on the block's scale.
struct Example {
    int worth; ///< 0 if it says nothing, 2 if it is plausible, and otherwise 1
    float ratio;
};

DEVICE Example example_of(Memory arena, Memory other, SurveyPass pass, int row)
{
    float const expected = facts_of(other, pass.rows.anode, row).noise;
    AdcNoise const own = noise_of(arena, pass.rows, row);
    int const worth = pass.knows_noise != 0 && is_plausible(own.fine, expected) ? 2 : 1;
    bool const is_measured = own.slow != unknown();
    Example const example = {is_live(arena, pass.rows.anode.masks, row) && is_measured ? worth : 0,
                             (BLOCK_Y == 0 ? own.fine : (BLOCK_Y == 1 ? own.slow : own.roughness)) / expected};
    return example;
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
    FOR_LOADED(8, Example, example, row, first + THREAD, end, block_size, example_of(arena, other, args, row), {
        measured += example.worth > 0 ? 1 : 0;
        plausible += example.worth > 1 ? 1 : 0;
    });
    measured = block_count(&reduction, measured).total;
    BARRIER();
    plausible = block_count(&reduction, plausible).total;
    int const least_worth = are_enough_examples(plausible, measured) ? 2 : 1;

    GLOBAL float* const ratios = ROW(float, arena, args.candidates, BLOCK_Y);
    FOR_LOADED(8, Example, example, row, first + THREAD, end, block_size, example_of(arena, other, args, row),
               { ratios[row] = example.worth >= least_worth ? example.ratio : unknown(); });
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
