#pragma once

#include "runtime/butterfly_rules.hpp"
#include "runtime/gpu/kernels/dialect.hpp"
#include "runtime/gpu/kernels/fft_arguments.hpp"

/// Unnormalised Fourier transforms by a block, in place in its shared memory. Nothing is ever reordered:
/// a signal lies as `place_of_point` says, and its spectrum as `place_of_bin` does.
namespace wirespeed::gpu {

using namespace rules;

enum { transforming_blocks = 7 }; ///< for a RESIDENT_KERNEL: as many as shared memory allows for a usual frame

DEVICE int place_of_point(PlacedFft fft, int point)
{
    return point + (point >> fft.gap_shift);
}

DEVICE int place_of_bin(Memory other, PlacedFft fft, int bin)
{
    return AT(unsigned short, other, fft.places)[bin];
}

/// Swapping the parts before and after a forward transform makes it an inverse one.
DEVICE float2 swapped_if(bool swaps, float2 value)
{
    return swaps ? pair_of(value.y, value.x) : value;
}

/// Forwards it decimates in frequency, and backwards in time. The last two arguments are to be constants.
DEVICE void run_pass(LOCAL float2* data, GLOBAL float2 const* twiddles, FftPass pass, int batch, int radix,
                     bool is_inverse)
{
    for (int index = THREAD; index < batch * pass.butterflies; index += block_size) {
        int const group = quotient(index, pass.inverse_span);
        int const within = index - group * pass.span;
        LOCAL float2* const points = data + group * pass.pitch + within;
        float2 powers[most_radix];
        powers[1] = twiddles[pass.first_twiddle + within];
        float2 x[most_radix];
        FOR_UNROLLED (int n = 0; n < radix; ++n) {
            x[n] = swapped_if(is_inverse, points[n * pass.span]);
        }
        if (!is_inverse) {
            butterfly(x, radix);
        }
        if (pass.span > 1) {
            FOR_UNROLLED (int k = 1; k < radix; ++k) {
                int const place = is_inverse ? k : place_in_butterfly(k, radix);
                powers[k] = k > 1 ? times(powers[k / 2], powers[k - k / 2]) : powers[1];
                x[place] = times(x[place], powers[k]);
            }
        }
        if (is_inverse) {
            butterfly(x, radix);
        }
        FOR_UNROLLED (int k = 0; k < radix; ++k) {
            points[k * pass.span] = swapped_if(is_inverse, x[place_in_butterfly(k, radix)]);
        }
    }
}

/// It begins and ends with a barrier.
DEVICE void block_transform(LOCAL float2* data, Memory other, ARGUMENT(PlacedFft) fft, int batch, bool is_inverse)
{
    GLOBAL float2 const* const twiddles = AT(float2, other, fft.twiddles);
    for (int done = 0; done < fft.pass_count; ++done) {
        FftPass const pass = fft.passes[is_inverse ? fft.pass_count - 1 - done : done];
        BARRIER();
#define CASE_OF(radix)                                                                                                 \
    case radix:                                                                                                        \
        run_pass(data, twiddles, pass, batch, radix, is_inverse);                                                      \
        break
        switch (pass.radix) {
            CASE_OF(2);
            CASE_OF(3);
            CASE_OF(4);
            CASE_OF(5);
            CASE_OF(7);
            CASE_OF(8);
            CASE_OF(10);
            CASE_OF(16);
            CASE_OF(20);
        }
    }
    BARRIER();
}

/// A bin of a real signal's spectrum, once its pairs of samples have been transformed as complex numbers.
DEVICE float2 real_bin(LOCAL float2 const* data, Memory other, PlacedFft fft, int bin)
{
    float2 const own = data[place_of_bin(other, fft, bin)];
    float2 const mirror = conjugate(data[place_of_bin(other, fft, fft.length - bin)]);
    float2 const twice =
        minus(plus(own, mirror), times_i(times(minus(own, mirror), AT(float2, other, fft.twiddles)[bin])));
    return pair_of(0.5F * twice.x, 0.5F * twice.y);
}

DEVICE void write_real_bins(LOCAL float2 const* data, Memory other, PlacedFft fft, GLOBAL float2* spectrum, int bins)
{
    FOR_LOADED(7, float2, value, bin, THREAD, bins, block_size, real_bin(data, other, fft, bin),
               { spectrum[bin] = value; });
}

/// The reverse: the input of the inverse transform at a `bin` up to half its length, and at `fft.length - bin`.
/// \param own, mirror  the real signal's spectrum at those two
DEVICE float4 paired_bins(Memory other, PlacedFft fft, int bin, float2 own, float2 mirror)
{
    own.y = bin > 0 ? own.y : 0;
    mirror.y = bin > 0 ? -mirror.y : 0;
    float2 const even = plus(own, mirror);
    float2 const odd = times_i(times(minus(own, mirror), conjugate(AT(float2, other, fft.twiddles)[bin])));
    float4 const both = {even.x + odd.x, even.y + odd.y, even.x - odd.x, odd.y - even.y};
    return both;
}

} // namespace wirespeed::gpu
