#pragma once

#include "runtime/rules.hpp"

/// Complex numbers, and Fourier transforms of a few of them in one thread's registers. Every size and index is to be
/// a constant, so that the compiler leaves only the arithmetic.
namespace wirespeed::rules {

// NOLINTBEGIN(modernize-avoid-c-arrays)

#if !defined(__OPENCL_VERSION__) && !defined(__CUDACC__)
struct float2 { // NOLINT(readability-identifier-naming): the cards' own name
    float x;
    float y;
};
#endif

enum { most_radix = 20 };

WIRESPEED_RULE float2 pair_of(float x, float y)
{
    float2 const pair = {x, y};
    return pair;
}

WIRESPEED_RULE float2 plus(float2 a, float2 b)
{
    return pair_of(a.x + b.x, a.y + b.y);
}

WIRESPEED_RULE float2 minus(float2 a, float2 b)
{
    return pair_of(a.x - b.x, a.y - b.y);
}

WIRESPEED_RULE float2 times(float2 a, float2 b)
{
    return pair_of(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

WIRESPEED_RULE float2 conjugate(float2 a)
{
    return pair_of(a.x, -a.y);
}

WIRESPEED_RULE float2 times_i(float2 a)
{
    return pair_of(-a.y, a.x);
}

/// exp(2 pi i step / steps) in the upper half of the circle, for 3, 5 or 7 steps; in its first quarter, for 16.
WIRESPEED_RULE float2 root_of_unity(int step, int steps)
{
    if (steps == 3) {
        return pair_of(-0.5F, 0.8660254038F);
    }
    if (steps == 5) {
        return step == 1 ? pair_of(0.3090169944F, 0.9510565163F) : pair_of(-0.8090169944F, 0.5877852523F);
    }
    if (steps == 7) {
        return step == 1   ? pair_of(0.6234898019F, 0.7818314825F)
               : step == 2 ? pair_of(-0.2225209340F, 0.9749279122F)
                           : pair_of(-0.9009688679F, 0.4338837391F);
    }
    return step == 1   ? pair_of(0.9238795325F, 0.3826834324F)
           : step == 2 ? pair_of(0.7071067812F, 0.7071067812F)
                       : pair_of(0.3826834324F, 0.9238795325F);
}

// These two transform the `size` points at `first`, `first + stride` ..., modulo `radix`.

/// For 1, 3, 5 or 7 points.
WIRESPEED_RULE void transform_odd(float2* x, int size, int first, int stride, int radix)
{
    float2 const middle = x[first];
    float2 sums[4];
    float2 differences[4];
    WIRESPEED_FOR_UNROLLED (int n = 1; n <= size / 2; ++n) {
        sums[n] = plus(x[(first + n * stride) % radix], x[(first + (size - n) * stride) % radix]);
        differences[n] = minus(x[(first + n * stride) % radix], x[(first + (size - n) * stride) % radix]);
        x[first] = plus(x[first], sums[n]);
    }
    WIRESPEED_FOR_UNROLLED (int k = 1; k <= size / 2; ++k) {
        float2 even = middle;
        float2 odd = pair_of(-0.F, -0.F); // which the compiler may leave out of a sum
        WIRESPEED_FOR_UNROLLED (int n = 1; n <= size / 2; ++n) {
            int const step = n * k % size;
            float2 const root =
                2 * step < size ? root_of_unity(step, size) : conjugate(root_of_unity(size - step, size));
            even = plus(even, pair_of(root.x * sums[n].x, root.x * sums[n].y));
            odd = plus(odd, pair_of(root.y * differences[n].x, root.y * differences[n].y));
        }
        x[(first + k * stride) % radix] = minus(even, times_i(odd));
        x[(first + (size - k) * stride) % radix] = plus(even, times_i(odd));
    }
}

/// For a power of two. The frequencies come in the order of their reversed bits.
WIRESPEED_RULE void transform_even(float2* x, int size, int first, int stride, int radix)
{
    WIRESPEED_FOR_UNROLLED (int level = 0; level < 4; ++level) {
        int const span = 8 >> level;
        WIRESPEED_FOR_UNROLLED (int n = 0; n < size; ++n) {
            if (span < size && (n & span) == 0) {
                int const low = (first + n * stride) % radix;
                int const high = (first + (n + span) * stride) % radix;
                int const step = n % span << level; // of 16
                float2 const difference = step < 4 ? minus(x[low], x[high]) : times_i(minus(x[high], x[low]));
                x[low] = plus(x[low], x[high]);
                x[high] = step % 4 == 0 ? difference : times(difference, conjugate(root_of_unity(step % 4, 16)));
            }
        }
    }
}

/// Good and Thomas's way for a power of two times an odd number, which needs no twiddles between the two.
WIRESPEED_RULE void butterfly(float2* x, int radix)
{
    int const even = radix & -radix;
    int const odd = radix / even;
    WIRESPEED_FOR_UNROLLED (int line = 0; line < odd; ++line) {
        transform_even(x, even, line * even, odd, radix);
    }
    WIRESPEED_FOR_UNROLLED (int line = 0; line < even; ++line) {
        transform_odd(x, odd, line * odd, even, radix);
    }
}

/// Where `butterfly` leaves frequency `k`.
WIRESPEED_RULE int place_in_butterfly(int k, int radix)
{
    int const even = radix & -radix;
    int const odd = radix / even;
    int const reversed = ((k & 1) << 3 | (k & 2) << 1 | (k & 4) >> 1 | (k & 8) >> 3) * even / 16;
    return (reversed * odd + k % odd * even) % radix;
}

// NOLINTEND(modernize-avoid-c-arrays)

} // namespace wirespeed::rules
