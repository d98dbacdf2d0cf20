#pragma once

#include <complex>
#include <memory>
#include <span>
#include <vector>

/// Transforms by FFTW. Plans are estimated, never timed, so that results repeat to the byte. No transform is
/// normalised: a forward and an inverse one multiply by the length. Any number of threads may run one plan at once.
namespace wirespeed {

using Complex = std::complex<float>;

/// The least integer from `least` upwards with no prime factor above 7.
int smooth_length(int least);

/// exp(-2 pi i step / steps)
Complex twiddle(int step, int steps);

/// The bins of a real signal's spectrum, from zero frequency to Nyquist.
constexpr int spectrum_bins(int length)
{
    return length / 2 + 1;
}

/// Real transforms of one length, between two distinct arrays that are aligned like a Buffer.
class RealFft {
  public:
    explicit RealFft(int length);

    int length() const { return length_; }
    int bins() const { return spectrum_bins(length_); }

    void forward(float const* signal, Complex* spectrum) const;

    /// Overwrites `spectrum` too.
    void inverse(Complex* spectrum, float* signal) const;

  private:
    int length_;
    std::shared_ptr<void> forward_;
    std::shared_ptr<void> inverse_;
};

/// Forward transforms down the columns of a [rows][columns] array, into a second one. Their real and imaginary parts
/// lie apart.
class ColumnFft {
  public:
    ColumnFft(int rows, int columns);

    /// In each array, the two parts must follow one another directly; both arrays in the same order.
    void forward(float* real, float* imaginary, float* real_result, float* imaginary_result) const;

  private:
    std::shared_ptr<void> real_first_;
    std::shared_ptr<void> imaginary_first_;
};

/// The spectrum of `signal` padded with zeros to `length`, in double precision. For set-up work: it plans each time.
std::vector<std::complex<double>> precise_spectrum(std::span<double const> signal, int length);

/// The inverse of `precise_spectrum`, times `length`. Bins beyond Nyquist are ignored, as is its imaginary part.
std::vector<double> precise_signal(std::vector<std::complex<double>> spectrum, int length);

} // namespace wirespeed
