#pragma once

#include "runtime/butterfly_rules.hpp"
#include "runtime/gpu/kernels/arguments.hpp"
#include "runtime/gpu/kernels/dialect.hpp"
#include "runtime/rules.hpp"

/// What the threads of a block work out together. Each has `block_size` threads, and all get the result.
namespace wirespeed::gpu {

using namespace rules;

enum {
    warps = block_size / warp_size,
    group_size = warps < 16 ? warps : 16, ///< warps whose results one thread combines
    groups = warps / group_size,
    packed_bits = 8 * sizeof(WarpBits),
    most_sums = 4, ///< at once
    bin_bits = 10,
    bins_per_thread = (1 << bin_bits) / block_size,
    few_values = 96, ///< that are quicker to compare with one another than to count into bins
};

/// The shared memory for the functions below. It may be used again at once.
struct Reduction {
    float warp_sums[most_sums][warps];
    float group_sums[most_sums][groups];
    int warp_counts[warps];
    int group_counts[groups];
    int warp_lows[warps];
    int warp_highs[warps];
    int group_lows[groups];
    int group_highs[groups];
};

struct Histogram {
    int counts[1 << bin_bits];
    int found_bin;
    int below_found;
    int in_found;
    int gathered;
    int answer;
};

struct Range {
    int low;
    int high;
};

struct Share {
    int before; ///< this thread
    int total;
};

DEVICE float4 four_of(float x, float y, float z, float w)
{
    float4 const four = {x, y, z, w};
    return four;
}

/// Of each of the first `count` values, which is to be a constant.
DEVICE float4 block_sums(LOCAL Reduction* reduction, float4 values, int count)
{
    float sums[most_sums] = {values.x, values.y, values.z, values.w};
    FOR_UNROLLED (int index = 0; index < count; ++index) {
        float const sum = warp_sum(sums[index]);
        if (LANE == 0) {
            reduction->warp_sums[index][WARP] = sum;
        }
    }
    BARRIER();
    if (THREAD < count * groups) {
        float part = 0;
        for (int warp = 0; warp < group_size; ++warp) {
            part += reduction->warp_sums[THREAD / groups][THREAD % groups * group_size + warp];
        }
        reduction->group_sums[THREAD / groups][THREAD % groups] = part;
    }
    BARRIER();
    FOR_UNROLLED (int index = 0; index < count; ++index) {
        sums[index] = 0;
        for (int group = 0; group < groups; ++group) {
            sums[index] += reduction->group_sums[index][group];
        }
    }
    return four_of(sums[0], sums[1], sums[2], sums[3]);
}

DEVICE float block_sum(LOCAL Reduction* reduction, float value)
{
    return block_sums(reduction, four_of(value, 0, 0, 0), 1).x;
}

DEVICE Share block_count(LOCAL Reduction* reduction, int value)
{
    Share share = {warp_count_before(value), 0};
    if (LANE == warp_size - 1) {
        reduction->warp_counts[WARP] = share.before + value;
    }
    BARRIER();
    if (THREAD < groups) { // each warp's count makes way for those before it in its group
        int part = 0;
        for (int warp = THREAD * group_size; warp < (THREAD + 1) * group_size; ++warp) {
            int const own = reduction->warp_counts[warp];
            reduction->warp_counts[warp] = part;
            part += own;
        }
        reduction->group_counts[THREAD] = part;
    }
    BARRIER();
    share.before += reduction->warp_counts[WARP];
    for (int group = 0; group < groups; ++group) {
        share.before += group < WARP / group_size ? reduction->group_counts[group] : 0;
        share.total += reduction->group_counts[group];
    }
    return share;
}

DEVICE Range widened(Range range, int low, int high)
{
    Range const wider = {min(range.low, low), max(range.high, high)};
    return wider;
}

DEVICE Range block_range(LOCAL Reduction* reduction, Range own)
{
    Range range = {warp_min(own.low), warp_max(own.high)};
    if (LANE == 0) {
        reduction->warp_lows[WARP] = range.low;
        reduction->warp_highs[WARP] = range.high;
    }
    BARRIER();
    if (THREAD < groups) {
        for (int warp = THREAD * group_size; warp < (THREAD + 1) * group_size; ++warp) {
            range = widened(range, reduction->warp_lows[warp], reduction->warp_highs[warp]);
        }
        reduction->group_lows[THREAD] = range.low;
        reduction->group_highs[THREAD] = range.high;
    }
    BARRIER();
    for (int group = 0; group < groups; ++group) {
        range = widened(range, reduction->group_lows[group], reduction->group_highs[group]);
    }
    return range;
}

enum { of_shorts, of_floats, of_distances };

/// A row of numbers. Its `kind` is to be a constant, so that the compiler keeps one branch.
struct Values {
    GLOBAL char const* data;
    GLOBAL unsigned const* skipped; ///< a mask of those that do not count, or null; the others are finite
    int count;
    int kind;
    float origin; ///< from which distances are taken
};

DEVICE Values values_of(GLOBAL void const* data, GLOBAL unsigned const* skipped, int count, int kind, float origin)
{
    Values const values = {(GLOBAL char const*)data, skipped, count, kind, origin};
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

enum { held_keys = 1536 / block_size < 12 ? 1536 / block_size : 12 };

/// A thread's first keys, which stay in its registers. Those that do not count are INT_MAX, as no finite value is.
struct HeldKeys {
    int keys[held_keys];
};

DEVICE int key_if_counted(Values values, int index)
{
    return is_set(values.skipped, index) ? INT_MAX : key_at(values, index);
}

/// With those that are skipped.
DEVICE HeldKeys hold_all_keys(Values values)
{
    HeldKeys held;
    FOR_UNROLLED (int slot = 0; slot < held_keys; ++slot) {
        int const index = THREAD + slot * block_size;
        held.keys[slot] = index < values.count ? key_at(values, index) : INT_MAX;
    }
    return held;
}

DEVICE HeldKeys without_skipped(HeldKeys held, Values values)
{
    if (values.skipped) {
        unsigned words[held_keys]; // loaded with no branch, so that they wait together
        FOR_UNROLLED (int slot = 0; slot < held_keys; ++slot) {
            words[slot] = values.skipped[min(THREAD + slot * block_size, values.count - 1) >> 5];
        }
        FOR_UNROLLED (int slot = 0; slot < held_keys; ++slot) {
            held.keys[slot] =
                (words[slot] >> ((THREAD + slot * block_size) & 31) & 1U) != 0 ? INT_MAX : held.keys[slot];
        }
    }
    return held;
}

/// Runs `body` for this thread's share of the keys.
#define FOR_KEYS(values, held, key, body)                                                                              \
    FOR_UNROLLED (int slot = 0; slot < held_keys; ++slot) {                                                            \
        int const key = (held).keys[slot];                                                                             \
        body                                                                                                           \
    }                                                                                                                  \
    FOR_ROLLED (int index = held_keys * block_size + THREAD; index < (values).count; index += block_size) {            \
        int const key = key_if_counted(values, index);                                                                 \
        body                                                                                                           \
    }

DEVICE void clear_bins(LOCAL Histogram* histogram)
{
    FOR_UNROLLED (int bin = 0; bin < bins_per_thread; ++bin) {
        histogram->counts[THREAD * bins_per_thread + bin] = 0;
    }
    BARRIER();
}

/// Once the threads have counted their values, this notes the bin of the one with `rank` others before it.
DEVICE void find_bin(LOCAL Reduction* reduction, LOCAL Histogram* histogram, int rank)
{
    BARRIER();
    int own[bins_per_thread];
    int in_own = 0;
    FOR_UNROLLED (int bin = 0; bin < bins_per_thread; ++bin) {
        own[bin] = histogram->counts[THREAD * bins_per_thread + bin];
        in_own += own[bin];
    }
    int below = block_count(reduction, in_own).before;
    if (below <= rank && rank < below + in_own) {
        FOR_UNROLLED (int bin = 0; bin < bins_per_thread; below += own[bin++]) {
            if (below <= rank && rank < below + own[bin]) {
                histogram->found_bin = THREAD * bins_per_thread + bin;
                histogram->below_found = below;
                histogram->in_found = own[bin];
            }
        }
    }
    BARRIER();
}

/// The value that has `rank` of the others before it in order; nothing in particular if there are none.
/// Each pass counts them into 1024 bins across the range that is left. As a rule, one leaves few enough to compare.
DEVICE float select_held(LOCAL Reduction* reduction, LOCAL Histogram* histogram, Values values, HeldKeys held, int rank)
{
    Range range = {INT_MAX, INT_MIN};
    FOR_KEYS(values, held, key, { range = widened(range, key, key != INT_MAX ? key : INT_MIN); });
    range = block_range(reduction, range);
    if (THREAD == 0) {
        histogram->in_found = 0;
        histogram->gathered = 0;
        histogram->answer = INT_MIN;
    }
    unsigned low = (unsigned)range.low;
    unsigned reach = range.high >= range.low ? (unsigned)range.high - low : 0; // of the keys that are left, above `low`
    do {
        int const shift = max(32 - (int)leading_zeros(reach) - (int)bin_bits, 0);
        clear_bins(histogram);
        FOR_KEYS(values, held, key, {
            if ((unsigned)key - low <= reach) {
                atomic_add(&histogram->counts[((unsigned)key - low) >> shift], 1);
            }
        });
        find_bin(reduction, histogram, rank);
        unsigned const skipped = (unsigned)histogram->found_bin << shift;
        low += skipped;
        reach = min(reach - skipped, (1U << shift) - 1);
        rank -= histogram->below_found;
    } while (reach > 0 && histogram->in_found > few_values);

    int own_count = 0;
    FOR_KEYS(values, held, key, { own_count += reach > 0 && (unsigned)key - low <= reach ? 1 : 0; });
    if (own_count > 0) {
        int place = atomic_add(&histogram->gathered, own_count);
        FOR_KEYS(values, held, key, {
            if ((unsigned)key - low <= reach) {
                histogram->counts[place++] = key;
            }
        });
    }
    BARRIER();
    int const count = histogram->gathered;
    FOR_ROLLED (int own = THREAD; own < count; own += block_size) {
        int const key = histogram->counts[own];
        int below = 0;
        for (int index = 0; index < count; ++index) {
            below += histogram->counts[index] < key ? 1 : 0;
        }
        if (below <= rank) {
            atomic_max(&histogram->answer, key);
        }
    }
    BARRIER();
    int const found = max(histogram->answer, (int)low);
    return values.kind == of_shorts ? (float)found : float_of(ordered_bits(found));
}

DEVICE float block_select(LOCAL Reduction* reduction, LOCAL Histogram* histogram, Values values, int rank)
{
    return select_held(reduction, histogram, values, without_skipped(hold_all_keys(values), values), rank);
}

DEVICE ThreadShare whole_block()
{
    ThreadShare const threads = {THREAD, THREADS};
    return threads;
}

/// Fills a row of a mask with whether `condition` holds for each `index` below `count`. A warp makes a word at a time
/// or, if it has one thread, a byte.
#define PACK_ROW(words, count, index, condition)                                                                       \
    _Pragma("unroll 4") for (int part = WARP; part * packed_bits < (((count) + 31) & ~31); part += warps)              \
    {                                                                                                                  \
        unsigned bits = 0;                                                                                             \
        FOR_UNROLLED (int round = 0; round < packed_bits / warp_size; ++round) {                                       \
            int const bit = round + LANE;                                                                              \
            int const index = min(part * packed_bits + bit, (count)-1);                                                \
            bits |= (unsigned)(condition) << bit & (part * packed_bits + bit < (count) ? ~0U : 0U);                    \
        }                                                                                                              \
        bits = warp_or(bits);                                                                                          \
        if (LANE == 0) {                                                                                               \
            ((GLOBAL WarpBits*)(words))[part] = (WarpBits)bits;                                                        \
        }                                                                                                              \
    }

} // namespace wirespeed::gpu
