#pragma once

#include "steps/mask/rules.hpp"
#include "steps/survey/rules.hpp"

namespace wirespeed::rules {

// A row's baseline is followed through its calm stretches, and drawn straight across what lies between them.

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

/// Of every `step`th segment from `first` up to `end`, as seen from `middle`. The bridged ones count for little, and
/// those beyond `reach` would count for nothing.
WIRESPEED_RULE FitSums fit_sums(WIRESPEED_LOCAL Track const* track, int first, int end, int step, int middle, int reach)
{
    FitSums sums = {0.F, 0.F, 0.F, 0.F, 0.F};
    float const taper = 1.F / (float)((reach + 1) * (reach + 1));
    for (int segment = first; segment < end; segment += step) {
        float const distance = (float)(segment - middle); // NOLINT(modernize-use-auto): OpenCL has none
        float const weight = (track->is_accepted[segment] != 0 ? 1.F : 0.1F) * (1.F - distance * distance * taper);
        sums.weights += weight;
        sums.distances += weight * distance;
        sums.distance_squares += weight * distance * distance;
        sums.levels += weight * track->level[segment];
        sums.products += weight * distance * track->level[segment];
    }
    return sums;
}

struct StraightLine {
    float level;
    float slope;
};

WIRESPEED_RULE StraightLine fitted_line(FitSums sums)
{
    float const squares = sums.distance_squares + 1.F; // so that a few segments give no steep slope
    float const determinant = squares * sums.weights - sums.distances * sums.distances;
    StraightLine const line = {(squares * sums.levels - sums.distances * sums.products) / determinant,
                               (sums.weights * sums.products - sums.distances * sums.levels) / determinant};
    return line;
}

/// Through all segments, from the middle one, once each thread has given its part.
WIRESPEED_RULE StraightLine overall_line(WIRESPEED_LOCAL Track const* track, int parts)
{
    FitSums sums = track->parts[0];
    for (int part = 1; part < parts; ++part) {
        sums.weights += track->parts[part].weights;
        sums.distances += track->parts[part].distances;
        sums.distance_squares += track->parts[part].distance_squares;
        sums.levels += track->parts[part].levels;
        sums.products += track->parts[part].products;
    }
    return fitted_line(sums);
}

/// From 0 to 1 as `value` passes `limit`. With a sharp edge, rows that share slow noise would be levelled differently,
/// and what was left of that noise would no longer be coherent.
WIRESPEED_RULE float share_beyond(float value, float limit)
{
    return lesser(greater(value / (0.75F * limit) - 1.F, 0.F), 1.F);
}

/// The smooth part of a baseline is a blend of a straight line and the knots.
struct Straightening {
    StraightLine line; ///< from the middle segment
    float suppleness;  ///< the knots' share
};

/// The knots give way to one straight line, unless they lie further from it than about `bend`. The line is level,
/// unless it rises by half as much. All that an induction wire sees of a track along the drift is a few counts for a
/// long time, and a supple baseline would take that away. \param trend  that has been taken out already
WIRESPEED_RULE Straightening straightened(WIRESPEED_LOCAL Track const* track, StraightLine line, int count, int knots,
                                          float trend, float bend)
{
    int const middle = count / 2;
    float furthest = 0;
    for (int knot = 0; knot < knots - 1; ++knot) {
        furthest = greater(
            furthest, magnitude(track->knots[knot] - line.level - line.slope * (float)(knot * knot_segments - middle)));
    }
    bool const has_step = count > 0 && track->offset[count - 1] != 0.F; // the slope makes up for an error in its height
    float const rise = magnitude(line.slope + trend) * (float)count;
    Straightening const result = {
        {line.level, has_step ? line.slope : blended(-trend, line.slope, share_beyond(rise, 0.5F * bend))},
        share_beyond(furthest, bend)};
    return result;
}

WIRESPEED_RULE void mark_dip(WIRESPEED_LOCAL Track const* track, TrackedRow row, int first, int end)
{
    for (int segment = clamped(first, 0, row.segments.count); segment < clamped(end, 0, row.segments.count);
         ++segment) {
        row.findings[segment] |= is_usable(track, segment) ? found_dip : found_nothing;
    }
}

/// Charge induces a positive current before any negative one, and no less of it. So a stretch below the baseline is a
/// fault if what came before it cannot account for it.
/// \param track  whose `level` is above the baseline
WIRESPEED_RULE void find_dips(WIRESPEED_LOCAL Track const* track, TrackedRow row, float sigma)
{
    int const count = row.segments.count;
    float credit = 0;
    bool is_blind = true; // to the start of a pulse
    int length = 0;       // of the stretch below the baseline so far
    float area = 0;
    for (int segment = 0; segment <= count; ++segment) {
        float const level = segment < count ? track->level[segment] : 0.F;
        if (segment < count && level < (length == 0 ? -3.F : -2.F) * sigma) {
            length += 1;
            area -= level;
            continue;
        }
        if (length >= 2 && !is_blind &&
            area - 1.5F * credit > greater((length > 2 ? 20.F : 30.F) * sigma, 0.5F * area)) {
            mark_dip(track, row, segment - length - 1, segment + 1);
        }
        credit = greater(credit - area, 0.F);
        credit = greater(credit - (0.3F * sigma - level + credit * (row.collects != 0 ? 0.15F : 0.01F)), 0.F);
        length = 0;
        area = 0;
        int const own = clamped(segment, 0, count - 1);
        is_blind = track->state[own] == segment_masked || (is_blind && track->is_accepted[own] == 0);
    }
}

WIRESPEED_RULE bool is_in_long_pulse(WIRESPEED_LOCAL Track const* track, int count, int segment)
{
    int first = segment;
    int end = segment;
    for (; end < count && end - first < long_pulse && track->is_accepted[end] == 0; ++end) {
    }
    for (; first > 0 && end > segment && end - first < long_pulse && track->is_accepted[first - 1] == 0; --first) {
    }
    return end - first >= long_pulse;
}

/// What a calm segment is judged by: the row's own noise, unless that is low or a track fills the row.
WIRESPEED_RULE AdcNoise calm_noise(TrackedRow row)
{
    bool const is_filled = row.own.slow > 3.F * row.usual.slow && has_quiet_stretch(row.segments, row.usual);
    AdcNoise noise = row.own.slow == unknown() || is_filled ? row.usual : row.own;
    noise.fine = greater(greater(noise.fine, row.usual.fine), 0.5F);
    noise.slow = greater(greater(noise.slow, row.usual.slow), 0.2F);
    return noise;
}

/// \param track  whose `level` is above the baseline
WIRESPEED_RULE void find_pulses_and_dips(WIRESPEED_LOCAL Track* track, TrackedRow row, float sigma, int accepted,
                                         ThreadShare threads)
{
    int const count = row.segments.count;
    for (int segment = threads.own; segment < count; segment += threads.count) {
        if (segment > 0 && track->level[segment - 1] < -3.F * sigma && track->level[segment] < -2.F * sigma) {
            WIRESPEED_ADD(&track->has_sunk, 1);
        }
        if (accepted >= long_pulse && is_in_long_pulse(track, count, segment)) {
            row.findings[segment] |= within_long_pulse;
        }
    }
    WIRESPEED_BARRIER();
    if (threads.own == 0 && track->has_sunk != 0 && row.finds_dips != 0 && can_judge(row.usual)) {
        find_dips(track, row, sigma);
    }
}

/// Gives the row's `baseline`, and adds its dips and long pulses to its findings.
WIRESPEED_RULE void track_baseline(WIRESPEED_LOCAL Track* track, TrackedRow row, ThreadShare threads)
{
    int const count = row.segments.count;
    AdcNoise const noise = calm_noise(row);
    for (int segment = threads.own; segment < count; segment += threads.count) {
        float const mean = row.segments.mean[segment];
        int const state = (row.findings[segment] & reason_bits) != 0 ? segment_faulty : segment_usable;
        track->state[segment] = (unsigned char)(mean == unknown() ? segment_masked : state);
        track->level[segment] = is_usable(track, segment) ? mean : 0.F;
        track->offset[segment] = track->level[segment];
    }
    WIRESPEED_BARRIER();
    if (threads.own == 0) {
        undo_capacitors(track, row);
        track->has_sunk = 0;
    }
    WIRESPEED_BARRIER();
    for (int segment = threads.own; segment < count; segment += threads.count) {
        track->is_quiet[segment] = is_quiet(track, row, noise, segment) ? 1 : 0;
        row.baseline[segment] = track->offset[segment] - track->level[segment];
    }
    WIRESPEED_BARRIER();
    int const words = (count + 31) / 32;
    for (int word = threads.own; word < words; word += threads.count) {
        track->in_runs[word] = run_bits(track, count, word);
    }
    WIRESPEED_BARRIER();
    for (int word = threads.own; word < words; word += threads.count) {
        list_runs(track, words, word);
    }
    WIRESPEED_BARRIER();
    Runs const runs = runs_with_trend(track, words, noise.slow);
    int const accepted = accept_runs(track, row, runs, (row.collects != 0 ? 2.5F : 6.F) * noise.slow, threads);
    WIRESPEED_BARRIER();
    int const knots = count > 0 ? (count - 1) / knot_segments + 2 : 0;
    for (int knot = threads.own; knot < knots; knot += threads.count) {
        int const at = knot * knot_segments;
        track->knots[knot] = fitted_line(fit_sums(track, clamped(at - fit_reach, 0, count),
                                                  clamped(at + fit_reach + 1, 0, count), 1, at, fit_reach))
                                 .level;
    }
    int const middle = count / 2;
    track->parts[threads.own] = fit_sums(track, threads.own, count, threads.count, middle, 8 * count);
    WIRESPEED_BARRIER();
    Straightening const smoothing = straightened(track, overall_line(track, threads.count), count, knots, runs.trend,
                                                 (row.collects != 0 ? 1.F : 3.F) * noise.slow);
    for (int segment = threads.own; segment < count; segment += threads.count) {
        int const knot = segment / knot_segments;
        float const supple = blended(track->knots[knot], track->knots[knot + 1],
                                     (float)(segment % knot_segments) / (float)knot_segments);
        float const smooth = blended(smoothing.line.level + smoothing.line.slope * (float)(segment - middle), supple,
                                     smoothing.suppleness);
        float const baseline =
            accepted > 0 ? row.baseline[segment] + runs.trend * (float)segment + track->offset[segment] + smooth : 0.F;
        row.baseline[segment] = baseline;
        track->level[segment] = is_usable(track, segment) ? row.segments.mean[segment] - baseline : 0.F;
    }
    WIRESPEED_BARRIER();
    find_pulses_and_dips(track, row, 0.707F * noise.slow, accepted, threads);
}

/// The baseline from `tick` to the next multiple of 16: the line through the middles of the two nearest segments.
WIRESPEED_RULE StraightLine baseline_from(WIRESPEED_GLOBAL float const* baseline, int count, int tick)
{
    int const before = clamped((tick - segment_ticks / 2) / segment_ticks, 0, count > 1 ? count - 2 : 0);
    float const slope = (baseline[count > 1 ? before + 1 : before] - baseline[before]) / (float)segment_ticks;
    StraightLine const line = {baseline[before] + slope * ((float)(tick - before * segment_ticks) - 15.5F), slope};
    return line;
}

/// One word of the slices that say nothing of a row's noise. `masked` may be null.
WIRESPEED_RULE unsigned unquiet_word(WIRESPEED_GLOBAL unsigned short const* findings, int segments,
                                     WIRESPEED_GLOBAL unsigned const* masked, int word, int slices,
                                     int slices_per_period, int ticks_per_period)
{
    unsigned bits = masked ? masked[word] : 0U; // NOLINT(readability-implicit-bool-conversion)
    int const last = clamped((word + 1) * ticks_per_period / slices_per_period, 0, segments - 1);
    for (int segment = clamped(word * ticks_per_period / slices_per_period, 0, last); segment <= last; ++segment) {
        if ((findings[segment] & within_long_pulse) != 0) { // the slices that start in it
            int const period = segment_ticks * slices_per_period;
            TickSpan const own = {(segment * period + ticks_per_period - 1) / ticks_per_period,
                                  ((segment + 1) * period + ticks_per_period - 1) / ticks_per_period};
            bits |= span_bits(own, word, slices, 1, 1);
        }
    }
    return bits;
}

// NOLINTEND(modernize-avoid-c-arrays)

} // namespace wirespeed::rules
