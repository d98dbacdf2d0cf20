#pragma once

#include "core/fft.hpp"

/// Compiles a function for AVX-512, for AVX2 and for any x86-64; the loader picks one. All three round alike.
/// ThreadSanitizer is not ready when the loader picks.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define WIRESPEED_VECTORISED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), gnu::flatten]]
#else
#define WIRESPEED_VECTORISED
#endif

namespace wirespeed {

/// The product without std::complex's care for infinities, which would keep a loop from being vectorised.
inline Complex times(Complex a, Complex b)
{
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

} // namespace wirespeed
