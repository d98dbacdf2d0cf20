#pragma once

#include "core/fft.hpp"

#include <cstddef>
#include <optional>
#include <vector>

namespace wirespeed::cpu {

/// Complex numbers with their two parts apart, as vector instructions want them.
struct SplitComplex {
    float* real;
    float* imaginary;

    /// `count` of them, in twice as many floats.
    static SplitComplex in(float* memory, std::ptrdiff_t count) { return {memory, memory + count}; }

    SplitComplex operator+(std::ptrdiff_t count) const { return {real + count, imaginary + count}; }

    /// Swapping the parts before and after a forward transform makes it an inverse one.
    SplitComplex swapped() const { return {imaginary, real}; }

    /// These two copy from and to numbers whose parts alternate.
    void load(Complex const* from, int count) const
    {
        auto const* const parts = reinterpret_cast<float const*>(from);
#pragma omp simd
        for (std::ptrdiff_t index = 0; index < count; ++index) {
            real[index] = parts[2 * index];
            imaginary[index] = parts[2 * index + 1];
        }
    }

    void store(Complex* to, int count) const
    {
        auto* const parts = reinterpret_cast<float*>(to);
#pragma omp simd
        for (std::ptrdiff_t index = 0; index < count; ++index) {
            parts[2 * index] = real[index];
            parts[2 * index + 1] = imaginary[index];
        }
    }
};

/// Unnormalised complex transforms of 16 signals at once, as [point][lane]. Each lane of a vector has a signal of its
/// own, so nothing moves between lanes. A length with a prime factor above 7 goes to FFTW.
class LaneFft {
  public:
    static constexpr int lanes = 16;

    explicit LaneFft(int length);

    /// Floats in each part of its arrays.
    int size() const { return lanes * length_; }

    /// Leaves the result in `data`. That and `spare` may change places. Both are aligned like a Buffer.
    void forward(SplitComplex& data, SplitComplex& spare) const;
    void inverse(SplitComplex& data, SplitComplex& spare) const;

    /// One of Stockham's passes, which leave the result in its natural order.
    struct Pass {
        int radix;
        int groups;                    ///< of butterflies that have the same twiddles
        std::vector<Complex> twiddles; ///< [group][point of a butterfly]
    };

  private:
    int length_;
    std::vector<Pass> passes_;
    std::optional<ColumnFft> fftw_;
};

} // namespace wirespeed::cpu
