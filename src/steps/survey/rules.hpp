#pragma once

#include "steps/baseline/rules.hpp"

namespace wirespeed::rules {

// NOLINTBEGIN(modernize-avoid-c-arrays)

/// Four numbers that stand for the samples of a segment, in ADC counts.
struct Summary {
    float mean;
    float spread;    ///< the RMS about that mean
    float roughness; ///< the greatest
    float rise;      ///< the greatest change from one tick to the next
};

/// A row's Summaries, each as an array over its segments. Those of a segment with a masked sample are `unknown()`.
struct Segments {
    WIRESPEED_GLOBAL float* mean;
    WIRESPEED_GLOBAL float* spread;
    WIRESPEED_GLOBAL float* roughness;
    WIRESPEED_GLOBAL float* rise;
    WIRESPEED_GLOBAL float* change; ///< how far the mean is from that of the segment before
    int count;
};

enum { segment_arrays = 5 };

// NOLINTNEXTLINE(readability-non-const-parameter): the segments are written to
WIRESPEED_RULE Segments segments_at(WIRESPEED_GLOBAL float* row, int count)
{
    Segments const segments = {
        row, row + count, row + count + count, row + count + count + count, row + count + count + count + count, count};
    return segments;
}

/// A row's noise on three time scales, in ADC counts. Each comes from the lowest quarter of its segments, so signal may
/// fill the rest. They are `unknown()` if too little of the row is left.
struct AdcNoise {
    float fine; ///< about the RMS of a sample, from the spreads
    float slow; ///< the RMS of the changes
    float roughness;
};

enum { noise_scales = 3 };

WIRESPEED_RULE float noise_from_quartile(float quartile, int known, int scale)
{
    float const share = scale == 0 ? 0.75F : (scale == 1 ? 0.319F : 1.F);
    return known >= 3 ? quartile / share : unknown();
}

/// The last segment's samples reach back, so that there are as many as in the others.
WIRESPEED_RULE int first_tick_of(int segment, int ticks)
{
    return clamped(segment * segment_ticks, 0, ticks - segment_ticks);
}

/// Whether none of up to 32 ticks from `first` is masked or beyond the frame.
WIRESPEED_RULE bool are_usable(WIRESPEED_GLOBAL unsigned const* masked, int ticks, int first, int end)
{
    if (first < 0 || end > ticks) {
        return false;
    }
    return !masked || next_bit(masked, end, first, true) >= end; // NOLINT(readability-implicit-bool-conversion)
}

/// \param sum, squares  of the samples less `origin`
WIRESPEED_RULE Summary summary_from(float origin, float sum, float squares, float roughness, float rise)
{
    float const mean = sum / (float)segment_ticks;
    Summary const summary = {origin + mean, root(greater(squares / (float)segment_ticks - mean * mean, 0.F)), roughness,
                             rise};
    Summary const overflowed = {0.F, 1e15F, 1e15F, 1e15F}; // as rough as can be
    return squares < 1e30F ? summary : overflowed;
}

/// \param x  the segment's samples, with two more on either side
/// \param has_before, has_after  whether those may be used
WIRESPEED_RULE Summary summarise(float const* x, bool has_before, bool has_after)
{
    enum { lanes = 8 };
    float sums[lanes] = {0};
    float squares[lanes] = {0};
    float roughness[lanes] = {0};
    float rises[lanes] = {0};
    for (int start = 0; start < segment_ticks; start += lanes) {
        for (int lane = 0; lane < lanes; ++lane) {
            int const at = start + lane;
            float const weight = (at >= 2 || has_before) && (at < segment_ticks - 2 || has_after) ? 1.F : 0.F;
            sums[lane] += x[at] - x[0];
            squares[lane] += (x[at] - x[0]) * (x[at] - x[0]);
            roughness[lane] = greater(
                roughness[lane], weight * magnitude(roughness_of(x[at - 2], x[at - 1], x[at], x[at + 1], x[at + 2])));
            rises[lane] =
                greater(rises[lane], weight * greater(magnitude(x[at + 1] - x[at]), magnitude(x[at] - x[at - 1])));
        }
    }
    for (int width = lanes / 2; width > 0; width /= 2) {
        for (int lane = 0; lane < width; ++lane) {
            sums[lane] += sums[lane + width];
            squares[lane] += squares[lane + width];
            roughness[lane] = greater(roughness[lane], roughness[lane + width]);
            rises[lane] = greater(rises[lane], rises[lane + width]);
        }
    }
    return summary_from(x[0], sums[0], squares[0], roughness[0], rises[0]);
}

WIRESPEED_RULE void store_summary(Segments segments, int segment, Summary summary)
{
    segments.mean[segment] = summary.mean;
    segments.spread[segment] = summary.spread;
    segments.roughness[segment] = summary.roughness;
    segments.rise[segment] = summary.rise;
}

/// For any segment. The devices have quicker ways for those that have usable samples on both sides.
WIRESPEED_RULE void survey_segment(WIRESPEED_GLOBAL float const* row, WIRESPEED_GLOBAL unsigned const* masked,
                                   int ticks, Segments segments, int segment)
{
    int const first = first_tick_of(segment, ticks);
    int const end = first + segment_ticks;
    Summary summary = {unknown(), unknown(), unknown(), unknown()};
    if (are_usable(masked, ticks, first, end)) {
        float window[segment_ticks + 4];
        for (int index = 0; index < segment_ticks + 4; ++index) {
            window[index] = row[clamped(first - 2 + index, 0, ticks - 1)];
        }
        summary =
            summarise(window + 2, are_usable(masked, ticks, first - 2, first), are_usable(masked, ticks, end, end + 2));
    }
    store_summary(segments, segment, summary);
}

/// From the means of a segment and of the one before it, which is `unknown()` for the first.
WIRESPEED_RULE float change_from(float before, float own)
{
    return before != unknown() && own != unknown() ? magnitude(own - before) : unknown();
}

/// A second survey passes over the rows whose noise has not changed.
WIRESPEED_RULE bool needs_survey(RowReport report, bool is_repeat)
{
    return report.status == row_live && (!is_repeat || report.is_cleaned != 0 || report.faults > 0);
}

WIRESPEED_RULE bool holds_pulse(float spread, float fine_noise)
{
    return spread != unknown() && spread > 5.F * fine_noise;
}

/// Whether a row's noise is near enough to what its wire should have for the row to count as an example of a sound one.
WIRESPEED_RULE bool is_plausible(float fine_noise, float expected)
{
    return fine_noise > 0.35F * expected && fine_noise < 4.F * expected;
}

/// What is typical of a plane comes from its plausible rows alone, if there are enough; so most may be bad.
WIRESPEED_RULE bool are_enough_examples(int plausible, int measured)
{
    return plausible >= 4 && 16 * plausible >= measured;
}

/// What a row would have if it were typical of its plane.
/// \param typical  as multiples of the rows' expected noise
WIRESPEED_RULE AdcNoise usual_noise(AdcNoise typical, RowFacts facts)
{
    AdcNoise const none = {0.F, 0.F, 0.F};
    AdcNoise const usual = {typical.fine * facts.noise, typical.slow * facts.noise, typical.roughness * facts.noise};
    return typical.fine != unknown() && typical.slow != unknown() ? usual : none;
}

/// A frame with less noise than the ADC's rounding gives nothing to judge by.
WIRESPEED_RULE bool can_judge(AdcNoise usual)
{
    return usual.fine >= 0.5F;
}

/// Whether a row is anywhere as quiet as is usual. Signal leaves such a stretch, whereas noise does not.
WIRESPEED_RULE bool has_quiet_stretch(Segments segments, AdcNoise usual)
{
    int const needed = clamped(segments.count / 4, 2, 6);
    int run = 0;
    for (int segment = 0; segment < segments.count;
         ++segment) { // to the end, so that a card need not wait for each load
        bool const is_steady = segments.change[segment] < 2.5F * usual.slow;
        run = (segments.spread[segment] < 1.6F * usual.fine && is_steady) || run >= needed ? run + 1 : 0;
    }
    return run >= needed;
}

/// About the RMS of a row's samples, without its signal. It is never zero.
WIRESPEED_RULE float total_noise(AdcNoise noise)
{
    bool const is_known = noise.fine != unknown() && noise.slow != unknown();
    return is_known ? root(noise.fine * noise.fine + 0.5F * noise.slow * noise.slow) + 0.1F : 0.1F;
}

/// A *cell* is the mean of four ticks, or `unknown()` if any is masked.
WIRESPEED_RULE float cell_of(float a, float b, float c, float d, WIRESPEED_GLOBAL unsigned const* masked, int cell)
{
    bool const is_masked =
        masked && (masked[cell / 8] >> (4 * cell % 32) & 15U) != 0; // NOLINT(readability-implicit-bool-conversion)
    return is_masked ? unknown() : 0.25F * ((a + b) + (c + d));
}

// NOLINTEND(modernize-avoid-c-arrays)

} // namespace wirespeed::rules
