#pragma once

#include "backend/gpu/kernels/arguments.hpp"
#include "backend/gpu/kernels/dialect.hpp"
#include "backend/row_report.hpp"

/// What the threads of a block work out together. Each has `block_size` threads, and all get the result.
namespace wirespeed::gpu {

using namespace rules;

enum {
    teams = block_size / team_size,
    sheaf_size = teams < 16 ? teams : 16, ///< teams whose results one thread combines
    sheaves = teams / sheaf_size,
    bin_bits = 10,
    bins_per_thread = (1 << bin_bits) / block_size,
};

/// The shared memory for the functions below. It may be used again at once.
struct Tally {
    float team_sums[teams];
    float sheaf_sums[sheaves];
    int team_counts[teams];
    int sheaf_counts[sheaves];
    int team_lows[teams];
    int team_highs[teams];
    int sheaf_lows[sheaves];
    int sheaf_highs[sheaves];
};

struct Histogram {
    int counts[1 << bin_bits];
    int found_bin;
    int below_found;
};

struct Range {
    int low;
    int high;
};

struct Share {
    int before; ///< this thread
    int total;
};

DEVICE float block_sum(LOCAL Tally* tally, float value)
{
    value = team_sum(value);
    if (TEAM_RANK == 0) {
        tally->team_sums[TEAM] = value;
    }
    BARRIER();
    if (THREAD < sheaves) {
        float part = 0;
        for (int team = 0; team < sheaf_size; ++team) {
            part += tally->team_sums[THREAD * sheaf_size + team];
        }
        tally->sheaf_sums[THREAD] = part;
    }
    BARRIER();
    float sum = 0;
    for (int sheaf = 0; sheaf < sheaves; ++sheaf) {
        sum += tally->sheaf_sums[sheaf];
    }
    return sum;
}

DEVICE Share block_count(LOCAL Tally* tally, int value)
{
    Share share = {team_count_before(value), 0};
    if (TEAM_RANK == team_size - 1) {
        tally->team_counts[TEAM] = share.before + value;
    }
    BARRIER();
    if (THREAD < sheaves) { // each team's count makes way for those before it in its sheaf
        int part = 0;
        for (int team = THREAD * sheaf_size; team < (THREAD + 1) * sheaf_size; ++team) {
            int const own = tally->team_counts[team];
            tally->team_counts[team] = part;
            part += own;
        }
        tally->sheaf_counts[THREAD] = part;
    }
    BARRIER();
    share.before += tally->team_counts[TEAM];
    for (int sheaf = 0; sheaf < sheaves; ++sheaf) {
        share.before += sheaf < TEAM / sheaf_size ? tally->sheaf_counts[sheaf] : 0;
        share.total += tally->sheaf_counts[sheaf];
    }
    return share;
}

DEVICE Range widened(Range range, int low, int high)
{
    Range const wider = {min(range.low, low), max(range.high, high)};
    return wider;
}

DEVICE Range block_range(LOCAL Tally* tally, Range own)
{
    Range range = {team_min(own.low), team_max(own.high)};
    if (TEAM_RANK == 0) {
        tally->team_lows[TEAM] = range.low;
        tally->team_highs[TEAM] = range.high;
    }
    BARRIER();
    if (THREAD < sheaves) {
        for (int team = THREAD * sheaf_size; team < (THREAD + 1) * sheaf_size; ++team) {
            range = widened(range, tally->team_lows[team], tally->team_highs[team]);
        }
        tally->sheaf_lows[THREAD] = range.low;
        tally->sheaf_highs[THREAD] = range.high;
    }
    BARRIER();
    for (int sheaf = 0; sheaf < sheaves; ++sheaf) {
        range = widened(range, tally->sheaf_lows[sheaf], tally->sheaf_highs[sheaf]);
    }
    return range;
}

enum { of_shorts, of_floats, of_distances };

/// A row of finite numbers. Its `kind` is to be a constant, so that the compiler keeps one branch.
struct Values {
    GLOBAL char const* data;
    int count;
    int kind;
    float origin; ///< from which distances are taken
};

DEVICE Values values_of(GLOBAL void const* data, int count, int kind, float origin)
{
    Values const values = {(GLOBAL char const*)data, count, kind, origin};
    return values;
}

DEVICE float value_at(Values values, int index)
{
    if (values.kind == of_shorts) {
        return (float)((GLOBAL short const*)values.data)[index];
    }
    float const value = ((GLOBAL float const*)values.data)[index];
    return values.kind == of_distances ? fabs(value - values.origin) : value;
}

/// An integer that sorts as the value does.
DEVICE int key_at(Values values, int index)
{
    return values.kind == of_shorts ? ((GLOBAL short const*)values.data)[index]
                                    : ordered_bits(bits_of(value_at(values, index)));
}

/// The value that has `rank` of the others before it in order; nothing in particular if there are none.
/// Each pass counts them into 1024 bins across the range that is left, so ADC counts seldom need more than two.
DEVICE float block_select(LOCAL Tally* tally, LOCAL Histogram* histogram, Values values, int rank)
{
    Range range = {INT_MAX, INT_MIN};
    for (int index = THREAD; index < values.count; index += block_size) {
        int const key = key_at(values, index);
        range = widened(range, key, key);
    }
    range = block_range(tally, range);
    unsigned low = (unsigned)range.low;
    int bits = 32 - (int)leading_zeros((unsigned)range.high - low);
    LOCAL int* const own = histogram->counts + THREAD * bins_per_thread;
    do {
        int const shift = max(bits - (int)bin_bits, 0);
        for (int bin = 0; bin < bins_per_thread; ++bin) {
            own[bin] = 0;
        }
        BARRIER();
        for (int index = THREAD; index < values.count; index += block_size) {
            int const key = key_at(values, index);
            unsigned const bin = ((unsigned)key - low) >> shift;
            if (key >= (int)low && bin < 1U << (bits - shift)) {
                atomic_add(&histogram->counts[bin], 1);
            }
        }
        BARRIER();
        int in_own = 0;
        for (int bin = 0; bin < bins_per_thread; ++bin) {
            in_own += own[bin];
        }
        int below = block_count(tally, in_own).before;
        for (int bin = 0; bin < bins_per_thread; below += own[bin++]) {
            if (below <= rank && rank < below + own[bin]) {
                histogram->found_bin = THREAD * bins_per_thread + bin;
                histogram->below_found = below;
            }
        }
        BARRIER();
        low += (unsigned)histogram->found_bin << shift;
        rank -= histogram->below_found;
        bits = shift;
    } while (bits > 0);
    return values.kind == of_shorts ? (float)(int)low : float_of(ordered_bits((int)low));
}

DEVICE float block_median(LOCAL Tally* tally, LOCAL Histogram* histogram, Values values)
{
    return block_select(tally, histogram, values, median_rank(values.count));
}

/// Fills a row of a mask with whether `condition` holds for each `index` below `count`.
#define PACK_ROW(words, count, index, condition)                                                                       \
    for (int word = TEAM; word * slices_per_word < (count); word += teams) {                                           \
        unsigned bits = 0;                                                                                             \
        for (int bit = TEAM_RANK; bit < slices_per_word; bit += team_size) {                                           \
            int const index = word * slices_per_word + bit;                                                            \
            bits |= index < (count) && (condition) ? 1U << bit : 0U;                                                   \
        }                                                                                                              \
        bits = team_or(bits);                                                                                          \
        if (TEAM_RANK == 0) {                                                                                          \
            (words)[word] = bits;                                                                                      \
        }                                                                                                              \
    }

DEVICE float2 pair_of(float x, float y)
{
    float2 const pair = {x, y};
    return pair;
}

/// As complex numbers.
DEVICE float2 times(float2 a, float2 b)
{
    return pair_of(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

} // namespace wirespeed::gpu
