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

enum {
    staged_segments = block_size < 128 ? block_size : 128,
    staged_pitch = segment_ticks + 4, ///< floats; with the gap, the threads' loads use different banks
    segment_fours = segment_ticks / 4,
};

/// Brings a stretch of a row into shared memory, with four more ticks on either side. Threads that each read a segment
/// of their own from the card's memory would keep its cache four times as busy.
DEVICE void stage_segments(GLOBAL float const* row, int ticks, int first_segment, int count, LOCAL float4* staged)
{
    int const last = (ticks - 1) / 4;
    FOR_LOADED(9, float4, samples, four, THREAD + segment_fours - 1, (count + 1) * segment_fours + 1, block_size,
               ((GLOBAL float4 const*)row)[clamped((first_segment - 1) * segment_fours + four, 0, last)],
               { staged[four + four / segment_fours] = samples; });
}

/// As `survey_segment`.
/// \param staged  the segment's first four ticks
DEVICE Summary summary_of(GLOBAL float const* row, LOCAL float4 const* staged, GLOBAL unsigned const* masked, int ticks,
                          int segment)
{
    int const first = first_tick_of(segment, ticks);
    int const end = first + segment_ticks;
    Summary const none = {unknown(), unknown(), unknown(), unknown()};
    if (!are_usable(masked, ticks, first, end)) {
        return none;
    }
    float window[segment_ticks + 8];
    if (first == segment * segment_ticks) {
        FOR_UNROLLED (int four = -1; four <= segment_fours; ++four) {
            float4 const samples = staged[four < 0 ? four - 1 : four + four / segment_fours];
            window[4 * four + 4] = samples.x;
            window[4 * four + 5] = samples.y;
            window[4 * four + 6] = samples.z;
            window[4 * four + 7] = samples.w;
        }
    } else {
        FOR_UNROLLED (int index = -2; index < segment_ticks + 2; ++index) {
            window[4 + index] =
                row[index < 0 || index >= segment_ticks ? clamped(first + index, 0, ticks - 1) : first + index];
        }
    }
    return summarise(window + 4, are_usable(masked, ticks, first - 2, first), are_usable(masked, ticks, end, end + 2));
}

enum { digit_bits = 4, digits = 1 << digit_bits };

/// The search for the lower quartile of one of a row's series, a digit at a time.
struct Quartile {
    int counts[digits];
    int bits; ///< as far as they are found
    int rank; ///< among the values that begin with those
    int known;
};

DEVICE void choose_digit(LOCAL Quartile* quartile, int shift, bool is_first)
{
    int counts[digits];
    int total = 0;
    FOR_UNROLLED (int digit = 0; digit < digits; ++digit) {
        counts[digit] = total += quartile->counts[digit];
        quartile->counts[digit] = 0;
    }
    int const rank = is_first ? total / 4 : quartile->rank;
    int chosen = 0;
    int below = 0;
    FOR_UNROLLED (int digit = 0; digit < digits - 1; ++digit) {
        chosen += counts[digit] <= rank ? 1 : 0;
        below = counts[digit] <= rank ? counts[digit] : below;
    }
    quartile->bits |= chosen << shift;
    quartile->rank = rank - below;
    quartile->known = is_first ? total : quartile->known;
}

/// For each scale, of the values that are known, rounded down to `coarse_bits`. They are not negative.
DEVICE void find_quartiles(LOCAL float const (*values)[most_segments], int count, LOCAL Quartile* quartiles)
{
    FOR_ROLLED (int shift = 31 - digit_bits; (1 << shift & coarse_bits) != 0; shift -= digit_bits) {
        FOR_ROLLED (int segment = THREAD; segment < count; segment += block_size) {
            FOR_UNROLLED (int scale = 0; scale < noise_scales; ++scale) {
                unsigned const digit = (unsigned)(bits_of(values[scale][segment]) - quartiles[scale].bits) >> shift;
                if (digit < digits && values[scale][segment] != unknown()) {
                    atomic_add(&quartiles[scale].counts[digit], 1);
                }
            }
        }
        BARRIER();
        if (THREAD < noise_scales) {
            choose_digit(quartiles + THREAD, shift, shift == 31 - digit_bits);
        }
        BARRIER();
    }
}

/// A block for each row, and a thread for each segment.
KERNEL(survey_rows)
{
    SHARED float4 staged[(staged_segments + 1) * staged_pitch / 4 + 1];
    SHARED float means[most_segments];
    SHARED float sources[noise_scales][most_segments]; // of each member of AdcNoise
    SHARED Quartile quartiles[noise_scales];
    SHARED int pulses;
    CentredRows const anode = args.rows.anode;
    int const index = args.is_repeat != 0 ? BLOCK_X : anode.rows - 1 - BLOCK_X; // first those still in the cache
    GLOBAL RowReport* const report = report_of(arena, anode.masks, index);
    GLOBAL float const* const row = centred_row(arena, other, anode, index);
    GLOBAL unsigned const* const masked = masked_ticks_of(arena, anode.masks, index);
    if (!needs_survey(*report, args.is_repeat != 0)) {
        return;
    }
    Segments const segments = segments_of(arena, args.rows, index);
    int const ticks = anode.padded.columns;
    FOR_ROLLED (int first = 0; first < segments.count; first += staged_segments) {
        int const count = min(segments.count - first, (int)staged_segments);
        stage_segments(row, ticks, first, count, staged);
        BARRIER();
        if (THREAD < count) {
            Summary const summary =
                summary_of(row, staged + (THREAD + 1) * staged_pitch / 4, masked, ticks, first + THREAD);
            store_summary(segments, first + THREAD, summary);
            means[first + THREAD] = summary.mean;
            sources[0][first + THREAD] = summary.spread;
            sources[2][first + THREAD] = summary.roughness;
        }
        BARRIER();
    }
    FOR_ROLLED (int segment = THREAD; segment < segments.count; segment += block_size) {
        sources[1][segment] = change_from(segment > 0 ? means[segment - 1] : unknown(), means[segment]);
        segments.change[segment] = sources[1][segment];
    }
    if (THREAD < noise_scales) {
        Quartile const unstarted = {{0}, 0, 0, 0};
        quartiles[THREAD] = unstarted;
    }
    if (THREAD == 0) {
        pulses = 0;
    }
    BARRIER();
    find_quartiles(sources, segments.count, quartiles);

    float const fine = noise_from_quartile(float_of(quartiles[0].bits), quartiles[0].known, 0);
    FOR_ROLLED (int segment = THREAD; segment < segments.count; segment += block_size) {
        if (holds_pulse(sources[0][segment], fine)) {
            atomic_add(&pulses, 1);
        }
    }
    BARRIER();
    if (THREAD < noise_scales) {
        AT(float, arena, args.rows.noise)
        [noise_scales * index + THREAD] =
            noise_from_quartile(float_of(quartiles[THREAD].bits), quartiles[THREAD].known, THREAD);
    }
    if (THREAD == 0) {
        report->noise = fine != unknown() ? fine / facts_of(other, anode, index).noise : 0;
        report->pulses = pulses;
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
