#pragma once

#include "core/fft.hpp"

#include <cmath>
#include <cstddef>
#include <span>

/// Compiles a function for AVX-512, for AVX2 and for any x86-64; the loader picks one. All three round alike.
/// ThreadSanitizer is not ready when the loader picks, and with AddressSanitizer nothing is vectorised anyway.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) &&                \
    !defined(__SANITIZE_ADDRESS__)
#define WIRESPEED_VECTORISED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), gnu::flatten]]
#else
#define WIRESPEED_VECTORISED
#endif

/// Before a loop whose rounds do not depend on one another. Unlike `omp simd`, it leaves their arrays in registers.
#ifdef __clang__
#define WIRESPEED_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define WIRESPEED_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace wirespeed {

/// The product without std::complex's care for infinities, which would keep a loop from being vectorised.
inline Complex times(Complex a, Complex b)
{
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// Starts to bring them into the cache.
inline void prefetch(std::span<std::byte const> bytes)
{
    for (std::size_t line = 0; line < bytes.size(); line += 64) {
        __builtin_prefetch(&bytes[line], 0, 2);
    }
}

/// Without a branch, since nearly every row passes.
template <class T>
WIRESPEED_VECTORISED bool are_finite(std::span<T const> samples)
{
    int bad = 0;
    for (T const sample : samples) {
        bad |= static_cast<int>(!std::isfinite(sample));
    }
    return bad == 0;
}

} // namespace wirespeed
