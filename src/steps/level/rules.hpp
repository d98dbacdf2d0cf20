#pragma once

#include "steps/survey/rules.hpp"

namespace wirespeed::rules {

// A row's baseline is followed through its calm stretches, and drawn straight across what lies between them.

// NOLINTBEGIN(modernize-avoid-c-arrays)

enum {
    most_capacitors = 3,
    knot_segments = 4, ///< from one knot of the baseline to the next
    fit_reach = 12,    ///< segments on either side of a knot that it is fitted to
    longest_dip = 40,  ///< segments; a longer one is taken for two steps
    long_pulse = 8,    ///< segments
};

enum Calm { calm_not, calm_passed_over, calm_accepted };

/// For each segment of one row.
struct Track {
    float level[most_segments];  ///< its mean, without the capacitors' effect; later less `offset`
    float offset[most_segments]; ///< the part of the baseline that is not smoothed: its trend and its steps
    float knots[(int)most_segments / (int)knot_segments + 2];
    unsigned char calm[most_segments];
    int accepted; ///< segments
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

/// Consecutive calm segments, with the level at either end.
struct Run {
    int first;
    int end;
    float start_level;
    float end_level;
};

WIRESPEED_RULE bool is_usable(TrackedRow row, int segment)
{
    return row.segments.mean[segment] != unknown() && (row.findings[segment] & reason_bits) == 0;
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
    if (segment < 0 || segment >= row.segments.count) {
        return true;
    }
    bool const has_jumped = segment > 0 && is_usable(row, segment - 1) &&
                            magnitude(track->level[segment] - track->level[segment - 1]) > 4.F * noise.slow;
    return is_usable(row, segment) && row.segments.spread[segment] < 1.9F * noise.fine && !has_jumped;
}

/// The first run of two or more from `segment` onwards. It starts at `count` if there is none.
WIRESPEED_RULE Run next_run(WIRESPEED_LOCAL Track const* track, int count, int segment)
{
    while (segment < count &&
           (track->calm[segment] == calm_not || segment + 1 == count || track->calm[segment + 1] == calm_not)) {
        ++segment;
    }
    Run run = {segment, segment, 0.F, 0.F};
    while (run.end < count && track->calm[run.end] != calm_not) {
        ++run.end;
    }
    int const near = clamped(run.end - run.first, 0, 4);
    for (int index = 0; index < near; ++index) {
        run.start_level += track->level[run.first + index] / (float)near;
        run.end_level += track->level[run.end - 1 - index] / (float)near;
    }
    return run;
}

/// The mean slope of the calm runs, in counts per segment; zero unless it stands out from the noise.
WIRESPEED_RULE float trend_of(WIRESPEED_LOCAL Track const* track, int count, float change_noise)
{
    float rise = 0;
    int span = 0;
    int runs = 0;
    for (Run run = next_run(track, count, 0); run.first < count; run = next_run(track, count, run.end)) {
        rise += run.end_level - run.start_level;
        span += clamped(run.end - run.first - 4, 0, count);
        runs += run.end - run.first > 4 ? 1 : 0;
    }
    return span > 0 && rise * rise > 4.F * change_noise * change_noise * (float)runs ? rise / (float)span : 0.F;
}

/// Whether the row jumps back to `level` within `reach` segments after `run`.
WIRESPEED_RULE bool comes_back(WIRESPEED_LOCAL Track const* track, int count, Run run, float level, float gate,
                               int reach)
{
    int const end = clamped(run.first + reach, 0, count);
    for (Run next = next_run(track, count, run.end); next.first < end && magnitude(run.end_level - level) > gate;
         next = next_run(track, count, next.end)) {
        if (magnitude(next.start_level - level) < gate) {
            return magnitude(next.start_level - run.end_level) > gate;
        }
        run = next;
    }
    return false;
}

/// For a run that does not start at the `level` at which the last accepted one ended. A track along the drift lifts a
/// collection wire for a while, and a dip lowers any wire; what never comes back is a step.
WIRESPEED_RULE bool is_step(WIRESPEED_LOCAL Track const* track, TrackedRow row, Run last, Run run, float gate)
{
    bool follows_fault = false;
    for (int segment = last.end; segment < run.first; ++segment) {
        follows_fault = follows_fault || !is_usable(row, segment);
    }
    float const jump = run.start_level - last.end_level;
    int const count = row.segments.count;
    if (follows_fault || run.end - run.first < 4) {
        return follows_fault;
    }
    if (jump < 0.F) {
        return !comes_back(track, count, run, last.end_level, gate, longest_dip);
    }
    return row.collects == 0 || (jump < 10.F * gate && !comes_back(track, count, run, last.end_level, gate, count));
}

/// Fills the segments from `first` up to `end` with straight lines: `offset` and, for the fit, `level`.
WIRESPEED_RULE void bridge_gap(WIRESPEED_LOCAL Track* track, int first, int end, float level, float next_level,
                               float offset, float next_offset)
{
    for (int segment = first; segment < end; ++segment) {
        float const along = (float)(segment - first + 1) / (float)(end - first + 1);
        track->offset[segment] = blended(offset, next_offset, along);
        track->level[segment] = blended(level, next_level, along) - track->offset[segment];
    }
}

/// Chooses the runs that are baseline, and takes their steps out of `level`.
WIRESPEED_RULE void accept_runs(WIRESPEED_LOCAL Track* track, TrackedRow row, float gate)
{
    int const count = row.segments.count;
    Run last = {0, 0, 0.F, 0.F};
    float offset = 0;
    track->accepted = 0;
    for (Run run = next_run(track, count, 0); run.first < count; run = next_run(track, count, run.end)) {
        last.end_level = track->accepted > 0 ? last.end_level : run.start_level;
        float const jump = run.start_level - last.end_level;
        bool const has_jumped = magnitude(jump) > gate;
        if (has_jumped && !is_step(track, row, last, run, gate)) {
            continue;
        }
        bridge_gap(track, last.end, run.first, last.end_level, run.start_level, offset,
                   offset + (has_jumped ? jump : 0.F));
        offset += has_jumped ? jump : 0.F;
        for (int segment = run.first; segment < run.end; ++segment) {
            track->calm[segment] = calm_accepted;
            track->offset[segment] = offset;
            track->level[segment] -= offset;
        }
        track->accepted += run.end - run.first;
        last = run;
    }
    bridge_gap(track, last.end, count, last.end_level, last.end_level, offset, offset);
}

struct StraightLine {
    float level;
    float slope;
};

/// Through the segments within `reach` of `middle`, and from there. The bridged ones count for little.
WIRESPEED_RULE StraightLine fit_line(WIRESPEED_LOCAL Track const* track, int count, int middle, int reach)
{
    float weights = 0;
    float moment = 0;
    float second_moment = 1; // so that a few segments give no steep slope
    float sum = 0;
    float product = 0;
    float const taper = 1.F / (float)((reach + 1) * (reach + 1));
    for (int segment = clamped(middle - reach, 0, count); segment < clamped(middle + reach + 1, 0, count); ++segment) {
        float const distance = (float)(segment - middle); // NOLINT(modernize-use-auto): OpenCL has none
        float const weight = (track->calm[segment] == calm_accepted ? 1.F : 0.1F) * (1.F - distance * distance * taper);
        weights += weight;
        moment += weight * distance;
        second_moment += weight * distance * distance;
        sum += weight * track->level[segment];
        product += weight * distance * track->level[segment];
    }
    float const determinant = second_moment * weights - moment * moment;
    StraightLine const line = {(second_moment * sum - moment * product) / determinant,
                               (weights * product - moment * sum) / determinant};
    return line;
}

/// From 0 to 1 as `value` passes `limit`. With a sharp edge, rows that share slow noise would be levelled differently,
/// and what was left of that noise would no longer be coherent.
WIRESPEED_RULE float share_beyond(float value, float limit)
{
    return lesser(greater(value / (0.75F * limit) - 1.F, 0.F), 1.F);
}

/// Puts the knots on one straight line, unless they lie further from it than about `bend`. The line is level, unless it
/// rises by half as much. All that an induction wire sees of a track along the drift is a few counts for a long time,
/// and a supple baseline would take that away. \param trend  that has been taken out already
WIRESPEED_RULE void straighten(WIRESPEED_LOCAL Track* track, int count, int knots, float trend, float bend)
{
    int const middle = count / 2;
    StraightLine const line = fit_line(track, count, middle, 8 * count);
    float furthest = 0;
    for (int knot = 0; knot < knots - 1; ++knot) {
        furthest = greater(
            furthest, magnitude(track->knots[knot] - line.level - line.slope * (float)(knot * knot_segments - middle)));
    }
    bool const has_step = count > 0 && track->offset[count - 1] != 0.F; // the slope makes up for an error in its height
    float const rise = magnitude(line.slope + trend) * (float)count;
    float const slope = has_step ? line.slope : blended(-trend, line.slope, share_beyond(rise, 0.5F * bend));
    float const suppleness = share_beyond(furthest, bend);
    for (int knot = 0; knot < knots; ++knot) {
        float const straight = line.level + slope * (float)(knot * knot_segments - middle);
        track->knots[knot] = blended(straight, track->knots[knot], suppleness);
    }
}

WIRESPEED_RULE void mark_dip(TrackedRow row, int first, int end)
{
    for (int segment = clamped(first, 0, row.segments.count); segment < clamped(end, 0, row.segments.count);
         ++segment) {
        row.findings[segment] |= is_usable(row, segment) ? found_dip : found_nothing;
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
    for (int segment = 0; segment < count;) {
        int end = segment;
        float area = 0;
        for (; end < count && track->level[end] < (end == segment ? -3.F : -2.F) * sigma; ++end) {
            area -= track->level[end];
        }
        if (end - segment >= 2 && !is_blind &&
            area - 1.5F * credit > greater((end - segment > 2 ? 20.F : 30.F) * sigma, 0.5F * area)) {
            mark_dip(row, segment - 1, end + 1);
        }
        if (end == segment) {
            area = 0.3F * sigma - track->level[segment] + credit * (row.collects != 0 ? 0.15F : 0.01F);
            is_blind = row.segments.mean[segment] == unknown() || (is_blind && track->calm[segment] != calm_accepted);
            ++end;
        }
        credit = greater(credit - area, 0.F);
        segment = end;
    }
}

WIRESPEED_RULE bool is_in_long_pulse(WIRESPEED_LOCAL Track const* track, int count, int segment)
{
    int first = segment;
    int end = segment;
    for (; end < count && end - first < long_pulse && track->calm[end] != calm_accepted; ++end) {
    }
    for (; first > 0 && end > segment && end - first < long_pulse && track->calm[first - 1] != calm_accepted; --first) {
    }
    return track->accepted >= long_pulse && end - first >= long_pulse;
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

WIRESPEED_RULE float usable_mean(TrackedRow row, int segment)
{
    return is_usable(row, segment) ? row.segments.mean[segment] : 0.F;
}

/// \param track  whose `level` is above the baseline
WIRESPEED_RULE void find_pulses_and_dips(WIRESPEED_LOCAL Track* track, TrackedRow row, float sigma, ThreadShare threads)
{
    int const count = row.segments.count;
    for (int segment = threads.own; segment < count; segment += threads.count) {
        if (segment > 0 && track->level[segment - 1] < -3.F * sigma && track->level[segment] < -2.F * sigma) {
            WIRESPEED_RAISE(&track->has_sunk);
        }
        row.findings[segment] |= is_in_long_pulse(track, count, segment) ? within_long_pulse : found_nothing;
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
        track->level[segment] = usable_mean(row, segment);
    }
    WIRESPEED_BARRIER();
    if (threads.own == 0) {
        undo_capacitors(track, row);
    }
    WIRESPEED_BARRIER();
    for (int segment = threads.own; segment < count; segment += threads.count) {
        bool const is_calm = is_quiet(track, row, noise, segment - 1) && is_quiet(track, row, noise, segment) &&
                             is_quiet(track, row, noise, segment + 1);
        track->calm[segment] = is_calm ? calm_passed_over : calm_not;
        row.baseline[segment] = usable_mean(row, segment) - track->level[segment];
    }
    WIRESPEED_BARRIER();
    if (threads.own == 0) {
        track->has_sunk = 0;
        track->knots[0] = trend_of(track, count, noise.slow);
    }
    WIRESPEED_BARRIER();
    float const trend = track->knots[0];
    for (int segment = threads.own; segment < count; segment += threads.count) {
        track->level[segment] -= trend * (float)segment;
    }
    WIRESPEED_BARRIER();
    if (threads.own == 0) {
        accept_runs(track, row, (row.collects != 0 ? 2.5F : 6.F) * noise.slow);
    }
    WIRESPEED_BARRIER();
    int const knots = count > 0 ? (count - 1) / knot_segments + 2 : 0;
    for (int knot = threads.own; knot < knots; knot += threads.count) {
        track->knots[knot] = fit_line(track, count, knot * knot_segments, fit_reach).level;
    }
    WIRESPEED_BARRIER();
    if (threads.own == 0) {
        straighten(track, count, knots, trend, (row.collects != 0 ? 1.F : 3.F) * noise.slow);
    }
    WIRESPEED_BARRIER();
    for (int segment = threads.own; segment < count; segment += threads.count) {
        int const knot = segment / knot_segments;
        float const smooth = blended(track->knots[knot], track->knots[knot + 1],
                                     (float)(segment % knot_segments) / (float)knot_segments);
        row.baseline[segment] = track->accepted > 0
                                    ? row.baseline[segment] + trend * (float)segment + track->offset[segment] + smooth
                                    : 0.F;
        track->level[segment] = is_usable(row, segment) ? row.segments.mean[segment] - row.baseline[segment] : 0.F;
    }
    WIRESPEED_BARRIER();
    find_pulses_and_dips(track, row, 0.707F * noise.slow, threads);
}

/// On the line through the middles of the two nearest segments.
WIRESPEED_RULE float baseline_at(WIRESPEED_GLOBAL float const* baseline, int count, int tick)
{
    int const before = clamped((tick - segment_ticks / 2) / segment_ticks, 0, count > 1 ? count - 2 : 0);
    float const along = ((float)(tick - before * segment_ticks) - 15.5F) / (float)segment_ticks;
    return blended(baseline[before], baseline[count > 1 ? before + 1 : before], along);
}

/// Whether a slice says nothing of the row's noise.
WIRESPEED_RULE bool is_unquiet(WIRESPEED_GLOBAL unsigned short const* findings, int segments,
                               WIRESPEED_GLOBAL unsigned const* masked, int slice, int slices_per_period,
                               int ticks_per_period)
{
    int const segment = clamped(slice * ticks_per_period / slices_per_period / segment_ticks, 0, segments - 1);
    return is_set(masked, slice) || (findings[segment] & within_long_pulse) != 0;
}

// NOLINTEND(modernize-avoid-c-arrays)

} // namespace wirespeed::rules
