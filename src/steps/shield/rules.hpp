#pragma once

#include "steps/survey/rules.hpp"

namespace wirespeed::rules {

// At each tick, the pulse's *height* is what it adds to the plane's longest row. A row has its `share` of that.

enum {
    shield_sections = 4, ///< of consecutive rows, all of which must show a pulse
    height_rounds = 12,  ///< in which the height is narrowed down
};

/// Sums over the rows at one tick, about a trial height.
struct ShieldSums {
    float above;     ///< the shares of the rows above it, less those of the rows below
    float residuals; ///< of the rows that agree with it, times their shares
    float agreeing;  ///< their squared shares
    float all;       ///< those of all rows that are not masked
};

/// \param sigma the row's noise; share 0 for a sample that is masked
WIRESPEED_RULE ShieldSums with_sample(ShieldSums sums, float sample, float share, float sigma, float height)
{
    float const residual = sample - share * height;
    float const weight = magnitude(residual) < 3.F * sigma + 0.2F * share * magnitude(height) ? share : 0.F;
    ShieldSums const more = {sums.above + (residual > 0.F ? share : -share), sums.residuals + weight * residual,
                             sums.agreeing + weight * share, sums.all + share * share};
    return more;
}

/// By how many standard deviations the sections' rows lean to one side of zero.
struct Leanings {
    float least;
    float most;
};

WIRESPEED_RULE Leanings with_section(Leanings so_far, ShieldSums about_zero)
{
    float const own = about_zero.above / root(greater(about_zero.all, 1e-9F));
    Leanings const more = {lesser(so_far.least, own), greater(so_far.most, own)};
    return about_zero.all > 0.F ? more : so_far;
}

/// A track lights neighbouring rows, and hardly ever those of every section at once.
WIRESPEED_RULE bool shows_pulse(Leanings leanings)
{
    return leanings.least > 2.F || leanings.most < -2.F;
}

/// The search is for the weighted median. It starts from zero, and halves its step in each round.
WIRESPEED_RULE float next_height(ShieldSums sums, float height, int round)
{
    return height + (sums.above > 0.F ? 1.F : -1.F) * (float)(1 << (height_rounds - 1 - round));
}

/// What is subtracted: the mean of the rows that agree with the median, if nearly all do.
WIRESPEED_RULE float accepted_height(ShieldSums sums, float height)
{
    return sums.agreeing > 0.75F * sums.all ? height + sums.residuals / sums.agreeing : 0.F;
}

} // namespace wirespeed::rules
