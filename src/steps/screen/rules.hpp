#pragma once

#include "steps/mask/rules.hpp"
#include "steps/survey/rules.hpp"

namespace wirespeed::rules {

/// One row, as the rules below need it.
struct ScreenedRow {
    WIRESPEED_GLOBAL float* samples;
    WIRESPEED_GLOBAL unsigned const* masked; ///< may be null
    WIRESPEED_GLOBAL unsigned short* findings;
    Segments segments;
    int ticks;
    float rough_above; ///< ADC counts; noise does not reach it
    float stuck_below; ///< a spread
    float sharpness;
};

/// \param own, usual  the row's noise, and what it would be if it were typical
WIRESPEED_RULE float rough_level(AdcNoise own, AdcNoise usual)
{
    float const noise =
        own.roughness < 30.F * usual.roughness ? greater(own.roughness, usual.roughness) : usual.roughness;
    return can_judge(usual) ? 5.F * noise : unknown();
}

WIRESPEED_RULE float stuck_level(AdcNoise usual)
{
    return usual.fine >= 1.F ? 0.2F * usual.fine : 0.F; // less noise may leave a sound row on one code
}

/// Whether a segment changes more abruptly than noise does, and than anything that has come through the amplifier.
WIRESPEED_RULE bool is_too_sharp(ScreenedRow row, int segment)
{
    float const roughness = row.segments.roughness[segment];
    return roughness != unknown() && roughness > row.rough_above &&
           roughness > row.sharpness * row.segments.rise[segment];
}

/// Zero for a sample that lacks neighbours.
WIRESPEED_RULE float roughness_at(ScreenedRow row, int tick)
{
    int const last = row.ticks - 1;
    int const at = clamped(tick, 2, last - 2);
    return at == tick ? roughness_of(row.samples[at - 2], row.samples[at - 1], row.samples[at], row.samples[at + 1],
                                     row.samples[at + 2])
                      : 0.F;
}

/// A single wrong sample gives its two neighbours two thirds of its roughness, with the other sign. Of two samples that
/// lie within two ticks of each other, at most one is wild.
WIRESPEED_RULE bool is_wild(ScreenedRow row, int tick)
{
    float const own = roughness_at(row, tick);
    float const size = magnitude(own);
    return size > row.rough_above && are_usable(row.masked, row.ticks, tick - 3, tick + 4) &&
           magnitude(roughness_at(row, tick - 1) / own + 0.667F) < 0.25F &&
           magnitude(roughness_at(row, tick + 1) / own + 0.667F) < 0.25F &&
           size > magnitude(roughness_at(row, tick - 2)) && size > magnitude(roughness_at(row, tick + 2));
}

/// Puts each wild sample on the curve through its neighbours, and surveys the segments round it again. It passes over
/// segments that have a Finding.
/// \param wild  room for a word for each segment
WIRESPEED_RULE void repair_row(ScreenedRow row, WIRESPEED_LOCAL unsigned* wild, ThreadShare threads)
{
    int const count = row.segments.count;
    for (int segment = threads.own; segment < count; segment += threads.count) {
        wild[segment] = 0;
        for (int bit = is_too_sharp(row, segment) && row.findings[segment] == found_nothing ? 0 : segment_ticks;
             bit < segment_ticks; ++bit) {
            wild[segment] |= is_wild(row, segment * segment_ticks + bit) ? 1U << bit : 0U;
        }
    }
    WIRESPEED_BARRIER();
    for (int segment = threads.own; segment < count; segment += threads.count) {
        for (int bit = 0; bit < segment_ticks && wild[segment] >> bit != 0; ++bit) {
            WIRESPEED_GLOBAL float* const x = row.samples + (segment * segment_ticks + bit);
            if ((wild[segment] >> bit & 1U) != 0) {
                x[0] = -roughness_of(x[-2], x[-1], 0.F, x[1], x[2]);
            }
        }
    }
    WIRESPEED_BARRIER();
    for (int segment = threads.own; segment < count; segment += threads.count) {
        if ((wild[clamped(segment - 1, 0, count)] | wild[segment] | wild[clamped(segment + 1, 0, count - 1)]) != 0) {
            survey_segment(row.samples, row.masked, row.ticks, row.segments, segment);
        }
    }
    WIRESPEED_BARRIER();
}

/// The Finding for the samples of a segment that lie at an end of the ADC's range, if there are any.
/// \param low, high  those ends, less the pedestal
WIRESPEED_RULE int saturation_in(ScreenedRow row, int segment, float low, float high)
{
    float const mean = row.segments.mean[segment];
    float const reach = 6.F * row.segments.spread[segment] + 1.F; // no sample of 32 lies further from their mean
    bool const has_pedestal = low < -32.F && high > 32.F;         // or else it has been subtracted already
    if (!has_pedestal || (mean != unknown() && mean - reach > low && mean + reach < high)) {
        return found_nothing;
    }
    int first = segment_ticks;
    int last = 0;
    for (int bit = 0, tick = segment * segment_ticks; bit < segment_ticks && tick < row.ticks; ++bit, ++tick) {
        if (row.samples[tick] == low || row.samples[tick] == high) {
            first = first < bit ? first : bit;
            last = bit;
        }
    }
    return first <= last ? found_saturated | first << 5 | last << 10 : found_nothing;
}

WIRESPEED_RULE bool is_still(ScreenedRow row, int segment)
{
    return segment >= 0 && segment < row.segments.count && row.segments.spread[segment] < row.stuck_below;
}

WIRESPEED_RULE bool is_stuck(ScreenedRow row, int segment)
{
    return is_still(row, segment) &&
           (row.segments.spread[segment] == 0.F || is_still(row, segment - 1) || is_still(row, segment + 1));
}

/// The edge of a stuck stretch lies in the segment beside it. A pulse that is cut off by the ADC's range has sharp
/// corners, but is no fault.
WIRESPEED_RULE int finding_in(ScreenedRow row, int segment, int saturation)
{
    if (is_stuck(row, segment - 1) || is_stuck(row, segment) || is_stuck(row, segment + 1)) {
        return saturation | found_stuck;
    }
    bool const is_clipped =
        saturation != found_nothing && row.segments.roughness[segment] < 0.42F * row.segments.rise[segment];
    return saturation | (is_too_sharp(row, segment) && !is_clipped ? found_garbled : found_nothing);
}

/// The slices of one word that the row's segments with a reason cover.
WIRESPEED_RULE unsigned faulty_slices(ScreenedRow row, int word, int slices, int slices_per_period,
                                      int ticks_per_period)
{
    unsigned bits = 0;
    int const end = clamped((word + 1) * ticks_per_period / slices_per_period + 1, 0, row.segments.count);
    for (int segment = word * ticks_per_period / slices_per_period; segment < end; ++segment) {
        TickSpan const span = {segment * segment_ticks, clamped((segment + 1) * segment_ticks, 0, row.ticks)};
        bits |= (row.findings[segment] & reason_bits) != 0
                    ? span_bits(span, word, slices, slices_per_period, ticks_per_period)
                    : 0U;
    }
    return bits;
}

/// What the threads of one row count together. It must start as zeros.
struct FaultTally {
    int faults;
    int masked_segments;
    int stuck;
    int masked_ticks;
    int masked_slices;
};

/// Adds the segments with a reason to a live row's masks, and counts its faults.
/// \param ticks_mask, slices_mask  the row's; they hold nothing unless its report counts masked ticks
WIRESPEED_RULE void mask_findings(ScreenedRow row, WIRESPEED_GLOBAL RowReport* report,
                                  WIRESPEED_GLOBAL unsigned* ticks_mask, WIRESPEED_GLOBAL unsigned* slices_mask,
                                  int slices, int slices_per_period, int ticks_per_period,
                                  WIRESPEED_LOCAL FaultTally* tally, ThreadShare threads)
{
    for (int segment = threads.own; segment < row.segments.count; segment += threads.count) {
        int const finding = row.findings[segment];
        if ((finding & (reason_bits | found_saturated)) != 0) {
            WIRESPEED_ADD(&tally->faults, 1);
            WIRESPEED_ADD(&tally->masked_segments, (finding & reason_bits) != 0 ? 1 : 0);
            WIRESPEED_ADD(&tally->stuck, (finding & reason_bits) == found_stuck ? 1 : 0);
        }
    }
    WIRESPEED_BARRIER();
    bool const masks = tally->masked_segments > 0;
    bool const had_masks = report->masked_ticks > 0;
    for (int segment = threads.own; masks && segment < row.segments.count; segment += threads.count) {
        TickSpan const whole = {0, row.ticks};
        unsigned const bits = (row.findings[segment] & reason_bits) != 0 ? span_bits(whole, segment, row.ticks, 1, 1)
                                                                         : (had_masks ? ticks_mask[segment] : 0U);
        ticks_mask[segment] = bits;
        WIRESPEED_ADD(&tally->masked_ticks, WIRESPEED_COUNT_BITS(bits));
    }
    for (int word = threads.own; masks && 32 * word < slices; word += threads.count) {
        unsigned const bits = (had_masks ? slices_mask[word] : 0U) |
                              faulty_slices(row, word, slices, slices_per_period, ticks_per_period);
        slices_mask[word] = bits;
        WIRESPEED_ADD(&tally->masked_slices, WIRESPEED_COUNT_BITS(bits));
    }
    WIRESPEED_BARRIER();
    if (threads.own == 0 && tally->faults > 0) {
        report->faults = tally->faults;
    }
    if (threads.own == 0 && masks) {
        note_masked(report, tally->masked_ticks, tally->masked_slices, slices);
        if (report->status != row_live && 2 * tally->stuck > row.segments.count) {
            report->status = row_dead;
            report->faults = 0;
        }
    }
}

/// \param knows_noise  whether `facts.noise` is what the wire should have; a row that has that is not dead
WIRESPEED_RULE int verdict_on(Segments segments, AdcNoise own, AdcNoise typical, RowFacts facts, bool knows_noise,
                              float dead_below, float noisy_above)
{
    AdcNoise const usual = usual_noise(typical, facts);
    if (!can_judge(usual) || own.slow == unknown()) {
        return row_live;
    }
    if (own.fine < dead_below * (knows_noise ? lesser(usual.fine, facts.noise) : usual.fine)) {
        return row_dead;
    }
    bool const is_loud = own.fine > noisy_above * usual.fine || own.slow > noisy_above * usual.slow;
    // A track can fill a short frame, but it is smoother than most noise.
    bool const may_be_signal = segments.count < 32 && own.roughness < 2.F * usual.roughness;
    return is_loud && !may_be_signal && !has_quiet_stretch(segments, usual) ? row_noisy : row_live;
}

} // namespace wirespeed::rules
