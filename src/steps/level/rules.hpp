#pragma once

#include "steps/level/run_rules.hpp"
#include "steps/mask/rules.hpp"

namespace wirespeed::rules {

// A row's baseline is followed through its calm stretches, and drawn straight across what lies between them.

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
    float const fading = row.collects != 0 ? 0.15F : 0.01F;
    // One thread does this, so it has as few branches as can be, and loads each segment a round early.
    float next = track->level[0];
    for (int segment = 0; segment <= count; ++segment) {
        float const level = next;
        int const own = segment < count ? segment : count - 1;
        bool const is_masked = track->state[own] == segment_masked;
        bool const is_accepted = track->is_accepted[own] != 0;
        next = segment + 1 < count ? track->level[segment + 1] : 0.F;
        bool const is_below = level < (length == 0 ? -3.F : -2.F) * sigma;
        if (!is_below && length >= 2 && !is_blind &&
            area - 1.5F * credit > greater((length > 2 ? 20.F : 30.F) * sigma, 0.5F * area)) {
            mark_dip(track, row, segment - length - 1, segment + 1);
        }
        float const left = greater(credit - area, 0.F);
        credit = is_below ? credit : greater(left - (0.3F * sigma - level + left * fading), 0.F);
        length = is_below ? length + 1 : 0;
        area = is_below ? area - level : 0.F;
        is_blind = is_below ? is_blind : is_masked || (is_blind && !is_accepted);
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

} // namespace wirespeed::rules
