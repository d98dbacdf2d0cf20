#pragma once

#include "steps/survey/rules.hpp"

namespace wirespeed::rules {

// Rows are listed group after group, and a *place* is a position in that list. Decisions are taken on cells.

enum {
    least_group = 4,  ///< rows
    link_reach = 8,   ///< places within which links are compared
    short_run = 16,   ///< places
    signal_reach = 3, ///< cells on either side of one with signal that are not used either
    bridge_cells = 6, ///< over which known noise fades into a stretch in which it is unknown
};

struct GroupPlace {
    int row;
    int starts_group; ///< as the groups are described
};

/// What a row shares with the next live one, in squared counts.
struct Link {
    float covariance; ///< `unknown()` if either is not live
    float variance;   ///< of its own cells
};

/// How much of its group's median a row has, and the variance of what is left of its cells.
struct Coupling {
    float share;
    float variance; ///< `unknown()` if the row is not live
};

/// Whether a value is more likely noise than signal.
WIRESPEED_RULE bool is_within(float value, float sigma)
{
    return magnitude(value) < 3.F * sigma;
}

/// Of samples that `is_within` has let through.
WIRESPEED_RULE float clipped_sigma(float squares, float count)
{
    return root(squares / greater(count, 1.F) / 0.973F) + 0.01F;
}

/// 1 if a place's link is strong, -1 if it is broken among strong ones, and otherwise 0.
WIRESPEED_RULE int link_verdict(WIRESPEED_GLOBAL Link const* links, int places, int place, int cells)
{
    int const first = clamped(place - link_reach, 0, places);
    int const end = clamped(place + link_reach + 1, 0, places);
    float const own = links[place].covariance;
    float const least_correlation = greater(0.25F, 6.F / root((float)cells));
    int known = 0;
    int strong = 0;
    int far_stronger = 0;
    int stronger = 0;
    for (int near = first; near < end; ++near) {
        Link const link = links[near];
        if (link.covariance != unknown()) {
            known += 1;
            strong += link.covariance > least_correlation * link.variance ? 1 : 0;
            far_stronger += 0.4F * link.covariance > own ? 1 : 0;
            stronger += 0.6F * link.covariance > own ? 1 : 0;
        }
    }
    if (own == unknown() || 2 * strong <= known) {
        return 0;
    }
    return 2 * far_stronger > known ? -1 : (2 * stronger > known ? 0 : 1);
}

/// The described groups are cut where the frame shows that neighbours share nothing. Between two such cuts that lie
/// close together, a described boundary across which they do share is dropped.
WIRESPEED_RULE bool starts_group(WIRESPEED_GLOBAL GroupPlace const* list, WIRESPEED_GLOBAL int const* verdicts,
                                 int places, int place)
{
    if (place <= 0 || place >= places || verdicts[place - 1] < 0) {
        return true;
    }
    if (list[place].starts_group == 0 || verdicts[place - 1] == 0) {
        return list[place].starts_group != 0;
    }
    bool before = false;
    bool after = false;
    for (int distance = 1; distance <= short_run; ++distance) {
        before = before || (place - 1 - distance >= 0 && verdicts[place - 1 - distance] < 0);
        after = after || (place - 1 + distance < places && verdicts[place - 1 + distance] < 0);
    }
    return !before || !after;
}

/// How much of a group's mean to subtract: none unless it varies well beyond what the rows' own noise explains.
/// \param median_sigma  of the group's median;  row_variance  the mean of the live rows' whole variances
WIRESPEED_RULE float removal_gain(float median_sigma, float row_variance, int live_rows)
{
    float const found = median_sigma * median_sigma;
    float const own = greater(row_variance - found, 0.F) / (float)(live_rows > 0 ? live_rows : 1);
    float const common = found - 1.57F * own; // a median is that much noisier than a mean
    return live_rows >= least_group && common > 1.5F * own ? common / (common + own) : 0.F;
}

/// How far a cell of the median stands out from those two cells away. Signal is sharper than most shared noise.
WIRESPEED_RULE float curvature_at(WIRESPEED_GLOBAL float const* median, int cells, int cell)
{
    if (cell < 2 || cell + 2 >= cells ||
        greater(median[cell], greater(median[cell - 2], median[cell + 2])) == unknown()) {
        return unknown();
    }
    return median[cell] - 0.5F * (median[cell - 2] + median[cell + 2]);
}

/// Whether a track seems to cross most of a group in a cell.
WIRESPEED_RULE bool strays(WIRESPEED_GLOBAL float const* median, int cells, int cell, float level,
                           float curvature_level)
{
    float const curvature = curvature_at(median, cells, cell);
    return median[cell] != unknown() &&
           (magnitude(median[cell]) > level || (curvature != unknown() && magnitude(curvature) > curvature_level));
}

WIRESPEED_RULE float protection_level(float sigma, float sigmas, float least, float most)
{
    return lesser(greater(sigmas * sigma, least), most);
}

/// Whether a cell counts towards a row's share.
WIRESPEED_RULE bool tells_share(float cell, float median, float sigma)
{
    return median != unknown() && is_within(median, sigma) && is_within(cell - median, sigma);
}

WIRESPEED_RULE float share_from(float products, float squares)
{
    return squares > 0.F ? lesser(greater(products / squares, 0.F), 3.F) : 0.F;
}

/// `unknown()` if either is.
WIRESPEED_RULE float residual_of(float cell, float median, float share)
{
    return greater(cell, median) == unknown() ? unknown() : cell - share * median;
}

/// Whether a row has signal of its own in a cell.
WIRESPEED_RULE bool is_loud(float cell, float median, float share, float sigma)
{
    float const residual = residual_of(cell, median, share);
    return residual != unknown() && magnitude(residual) > 3.7F * sigma + 0.1F * magnitude(median);
}

/// One word of a mask of `words`, in which each set bit has spread by `reach` either way.
WIRESPEED_RULE unsigned widened_word(WIRESPEED_GLOBAL unsigned const* mask, int words, int word, int reach)
{
    unsigned bits = 0;
    for (int shift = -reach; shift <= reach; ++shift) {
        int const start = 32 * (word + words) + shift; // never negative, if the reach is less than the mask
        int const low = start / 32 - words;
        unsigned const below = low >= 0 && low < words ? mask[low] : 0U;
        unsigned const above = low + 1 >= 0 && low + 1 < words ? mask[low + 1] : 0U;
        bits |= start < 0 ? 0U : below >> (start % 32) | above << 1 << (31 - start % 32);
    }
    return bits;
}

/// A row's weight in the estimate of the shared noise, which is the sum of the weighted samples over that of the
/// weighted shares.
WIRESPEED_RULE float weight_of(Coupling coupling)
{
    return coupling.variance != unknown() ? coupling.share / coupling.variance : 0.F;
}

/// Whether enough of a group's rows are without signal at a tick.
WIRESPEED_RULE bool are_enough_rows(int used, int live_rows)
{
    return used >= 2 && 12 * used >= live_rows;
}

/// The shared noise at a tick at which it is `unknown()`, from the nearest known ticks of `common`.
WIRESPEED_RULE float bridged(WIRESPEED_GLOBAL float const* common, int ticks, int tick)
{
    int const reach = 4 * bridge_cells;
    int before = 1 + tick % 4; // the ticks of a cell are all known, or none
    int after = 4 - tick % 4;
    for (; before < reach && (tick < before || common[tick - before] == unknown()); before += 4) {
    }
    for (; after < reach && (tick + after >= ticks || common[tick + after] == unknown()); after += 4) {
    }
    int const span = clamped(before + after, 0, reach);
    return (before < reach ? common[tick - before] * greater(1.F - (float)before / (float)span, 0.F) : 0.F) +
           (after < reach ? common[tick + after] * greater(1.F - (float)after / (float)span, 0.F) : 0.F);
}

} // namespace wirespeed::rules
