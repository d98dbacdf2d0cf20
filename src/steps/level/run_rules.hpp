#pragma once

#include "steps/survey/rules.hpp"

/// Finding the calm stretches of a row, and choosing those that are baseline.
namespace wirespeed::rules {

// NOLINTBEGIN(modernize-avoid-c-arrays)

enum {
    most_capacitors = 3,
    knot_segments = 4,  ///< from one knot of the baseline to the next
    fit_reach = 12,     ///< segments on either side of a knot that it is fitted to
    longest_dip = 40,   ///< segments; a longer one is taken for two steps
    long_pulse = 8,     ///< segments
    most_trackers = 32, ///< threads
};

enum SegmentState { segment_masked, segment_faulty, segment_usable };

/// Two or more consecutive calm segments, with the level at either end.
struct Run {
    int first;
    int end;
    float start_level;
    float end_level;
};

/// The sums from which a straight line is fitted.
struct FitSums {
    float weights;
    float distances;
    float distance_squares;
    float levels;
    float products;
};

/// The work on one row. Its threads all take the same decisions, and share what is done to each segment.
struct Track {
    float level[most_segments]; ///< a segment's mean, without the capacitors' effect; later less `offset` and the trend
    float offset[most_segments];        ///< the steps in the baseline, which are not smoothed
    unsigned char state[most_segments]; ///< a SegmentState
    unsigned char is_quiet[most_segments];
    unsigned char is_accepted[most_segments]; ///< as baseline
    unsigned in_runs[most_segments / 32];     ///< a bit for each segment
    Run runs[most_segments / 3 + 1];
    float knots[(int)most_segments / (int)knot_segments + 2];
    FitSums parts[most_trackers];
    int has_sunk; ///< whether any two in a row lie low enough for a dip
};

struct TrackedRow {
    Segments segments;
    WIRESPEED_GLOBAL unsigned short* findings;
    WIRESPEED_GLOBAL float* baseline; ///< the result, at the middle of each segment
    float decays[most_capacitors];    ///< a segment's length over each time constant; 0 for none
    AdcNoise own;
    AdcNoise usual;
    int collects;
    int finds_dips;
};

WIRESPEED_RULE bool is_usable(WIRESPEED_LOCAL Track const* track, int segment)
{
    return track->state[segment] == segment_usable;
}

/// A capacitor takes from a waveform in proportion to its integral. Once that is given back, an error in the pedestal
/// and the tail of a pulse before the frame are both straight lines.
WIRESPEED_RULE void undo_capacitors(WIRESPEED_LOCAL Track* track, TrackedRow row)
{
    for (int stage = 0; stage < most_capacitors && row.decays[stage] > 0.F; ++stage) {
        float integral = 0;
        for (int segment = 0; segment < row.segments.count; ++segment) {
            float const level = track->level[segment];
            track->level[segment] = level + row.decays[stage] * (integral + 0.5F * level);
            integral += level;
        }
    }
}

WIRESPEED_RULE bool is_quiet(WIRESPEED_LOCAL Track const* track, TrackedRow row, AdcNoise noise, int segment)
{
    bool const has_jumped = segment > 0 && is_usable(track, segment - 1) &&
                            magnitude(track->level[segment] - track->level[segment - 1]) > 4.F * noise.slow;
    return is_usable(track, segment) && row.segments.spread[segment] < 1.9F * noise.fine && !has_jumped;
}

/// A word of `in_runs`. A segment is calm if it is quiet, and so are any that lie beside it.
WIRESPEED_RULE unsigned run_bits(WIRESPEED_LOCAL Track const* track, int count, int word)
{
    unsigned long quiet = 0; // these two reach two segments beyond the word on either side
    unsigned long beyond = 0;
    for (int bit = 0; bit < 36; ++bit) {
        int const segment = 32 * word + bit - 2;
        bool const exists = segment >= 0 && segment < count;
        quiet |= (unsigned long)(exists ? track->is_quiet[segment] : 1) << bit;
        beyond |= (unsigned long)(exists ? 0 : 1) << bit;
    }
    unsigned long const calm = quiet & quiet << 1 & quiet >> 1 & ~beyond;
    return (unsigned)((calm & (calm << 1 | calm >> 1)) >> 2);
}

WIRESPEED_RULE unsigned run_starts(WIRESPEED_LOCAL Track const* track, int word)
{
    return track->in_runs[word] & ~(track->in_runs[word] << 1 | (word > 0 ? track->in_runs[word - 1] >> 31 : 0U));
}

WIRESPEED_RULE int runs_before(WIRESPEED_LOCAL Track const* track, int word)
{
    int runs = 0;
    for (int earlier = 0; earlier < word; ++earlier) {
        runs += WIRESPEED_COUNT_BITS(run_starts(track, earlier));
    }
    return runs;
}

/// Lists those that start in one word.
WIRESPEED_RULE void list_runs(WIRESPEED_LOCAL Track* track, int words, int word)
{
    int index = runs_before(track, word);
    for (unsigned starts = run_starts(track, word); starts != 0; starts &= starts - 1) {
        int last_word = word;
        unsigned gaps = ~track->in_runs[word] & ~(starts ^ (starts - 1));
        while (gaps == 0 && last_word + 1 < words) {
            gaps = ~track->in_runs[++last_word];
        }
        Run run = {32 * word + lowest_bit(starts), 32 * last_word + lowest_bit(gaps), 0.F, 0.F};
        int const near = clamped(run.end - run.first, 0, 4);
        for (int along = 0; along < near; ++along) {
            run.start_level += track->level[run.first + along];
            run.end_level += track->level[run.end - 1 - along];
        }
        run.start_level /= (float)near;
        run.end_level /= (float)near;
        track->runs[index++] = run;
    }
}

/// The listed runs of a row, and their mean slope in counts per segment.
struct Runs {
    int count;
    float trend;
};

/// The trend is zero unless it stands out from the noise.
WIRESPEED_RULE Runs runs_with_trend(WIRESPEED_LOCAL Track const* track, int words, float change_noise)
{
    Runs runs = {runs_before(track, words), 0.F};
    float rise = 0;
    int span = 0;
    int long_runs = 0;
    for (int index = 0; index < runs.count; ++index) {
        Run const run = track->runs[index];
        rise += run.end_level - run.start_level;
        span += clamped(run.end - run.first - 4, 0, most_segments);
        long_runs += run.end - run.first > 4 ? 1 : 0;
    }
    if (span > 0 && rise * rise > 4.F * change_noise * change_noise * (float)long_runs) {
        runs.trend = rise / (float)span;
    }
    return runs;
}

/// Without the trend.
WIRESPEED_RULE Run run_at(WIRESPEED_LOCAL Track const* track, Runs runs, int index)
{
    Run run = track->runs[index];
    float const inset = 0.5F * (float)(clamped(run.end - run.first, 0, 4) - 1);
    run.start_level -= runs.trend * ((float)run.first + inset);
    run.end_level -= runs.trend * ((float)(run.end - 1) - inset);
    return run;
}

/// Whether the row jumps back to `level` within `reach` segments of the start of a run.
WIRESPEED_RULE bool comes_back(WIRESPEED_LOCAL Track const* track, Runs runs, int index, float level, float gate,
                               int reach)
{
    Run run = run_at(track, runs, index);
    int const end = run.first + reach;
    while (++index < runs.count && track->runs[index].first < end && magnitude(run.end_level - level) > gate) {
        Run const next = run_at(track, runs, index);
        if (magnitude(next.start_level - level) < gate) {
            return magnitude(next.start_level - run.end_level) > gate;
        }
        run = next;
    }
    return false;
}

/// For a run that does not start at the level at which the `last` accepted one ended. A track along the drift lifts a
/// collection wire for a while, and a dip lowers any wire; what never comes back is a step.
WIRESPEED_RULE bool is_step(WIRESPEED_LOCAL Track const* track, TrackedRow row, Runs runs, int index, Run last,
                            float gate)
{
    Run const run = run_at(track, runs, index);
    bool follows_fault = false;
    for (int segment = last.end; segment < run.first; ++segment) {
        follows_fault = follows_fault || !is_usable(track, segment);
    }
    float const jump = run.start_level - last.end_level;
    if (follows_fault || run.end - run.first < 4) {
        return follows_fault;
    }
    if (jump < 0.F) {
        return !comes_back(track, runs, index, last.end_level, gate, longest_dip);
    }
    return row.collects == 0 ||
           (jump < 10.F * gate && !comes_back(track, runs, index, last.end_level, gate, most_segments));
}

/// Draws straight lines from the `last` accepted run to the next, and takes the trend and the steps out of that one.
WIRESPEED_RULE void accept_run(WIRESPEED_LOCAL Track* track, Run last, Run run, float offset, float next_offset,
                               float trend, ThreadShare threads)
{
    float const share = 1.F / (float)(run.first - last.end + 1);
    for (int segment = last.end + threads.own; segment < run.end; segment += threads.count) {
        bool const is_gap = segment < run.first;
        float const along = share * (float)(segment - last.end + 1);
        float const own_offset = is_gap ? blended(offset, next_offset, along) : next_offset;
        float const level =
            is_gap ? blended(last.end_level, run.start_level, along) : track->level[segment] - trend * (float)segment;
        track->is_accepted[segment] = is_gap ? 0 : 1;
        track->offset[segment] = own_offset;
        track->level[segment] = level - own_offset;
    }
}

/// Chooses the runs that are baseline, and returns how many segments they have.
WIRESPEED_RULE int accept_runs(WIRESPEED_LOCAL Track* track, TrackedRow row, Runs runs, float gate, ThreadShare threads)
{
    Run last = {0, 0, 0.F, 0.F};
    float offset = 0;
    int accepted = 0;
    for (int index = 0; index < runs.count; ++index) {
        Run const run = run_at(track, runs, index);
        last.end_level = accepted > 0 ? last.end_level : run.start_level;
        float const jump = run.start_level - last.end_level;
        bool const has_jumped = magnitude(jump) > gate;
        if (!has_jumped || is_step(track, row, runs, index, last, gate)) {
            accept_run(track, last, run, offset, offset + (has_jumped ? jump : 0.F), runs.trend, threads);
            offset += has_jumped ? jump : 0.F;
            accepted += run.end - run.first;
            last = run;
        }
    }
    Run const beyond = {row.segments.count, row.segments.count, last.end_level, last.end_level};
    accept_run(track, last, beyond, offset, offset, runs.trend, threads);
    return accepted;
}

// NOLINTEND(modernize-avoid-c-arrays)

} // namespace wirespeed::rules
