#pragma once

#include "core/buffer.hpp"
#include "core/fft.hpp"
#include "runtime/cpu/lane_fft.hpp"

#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace wirespeed::cpu {

/// Unnormalised real transforms of one length. Pairs of samples count as complex numbers, and a first pass turns those
/// into the 16 signals of a LaneFft. A length that does not allow that goes to FFTW.
///
/// Any number of threads may use it at once, given separate `scratch`. Signals are aligned like a Buffer.
class RowFft {
  public:
    explicit RowFft(int length);

    int length() const { return length_; }
    int bins() const { return spectrum_bins(length_); }

    /// \param spectrum  as many of the lowest bins as are wanted
    void forward(float const* signal, std::span<Complex> spectrum, Buffer& scratch) const;
    /// \param spectrum  the lowest bins; the others count as zero
    void inverse(std::span<Complex const> spectrum, float* signal, Buffer& scratch) const;

  private:
    /// Two arrays for the pairs, each with room for the first pass to overrun.
    std::pair<SplitComplex, SplitComplex> arrays_in(Buffer& scratch) const;
    void transform(SplitComplex& data, SplitComplex& spare) const;

    int length_;
    std::optional<LaneFft> lanes_;
    std::vector<float> first_twiddles_; ///< [block of 16 butterflies][point][part][butterfly]
    std::vector<float> half_turn_;      ///< [part][bin]: the twiddles that tell the even samples from the odd
    std::optional<RealFft> fftw_;
};

} // namespace wirespeed::cpu
