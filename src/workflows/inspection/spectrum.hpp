#pragma once

#include "core/buffer.hpp"
#include "core/fft.hpp"

namespace wirespeed::inspection {

/// A steady wave that stands out of a spectrum.
struct Line {
    double khz;
    double amplitude; ///< ADC counts; the RMS over all the channels, so it is larger on any few that carry it
};

/// The mean power spectrum of many waveforms, by Welch's method: from overlapping stretches under a Hann window.
class MeanSpectrum {
  public:
    /// \param ticks  of the waveforms to come. Others may follow, but a short one here makes the bins wide
    MeanSpectrum(int ticks, double tick_ns);

    /// \param noise  as `isolate_noise` leaves it
    void add(std::span<float const> noise);

    double bin_khz() const { return bin_khz_; }
    /// Squared ADC counts per kHz, from zero frequency to Nyquist. Empty if nothing has been added.
    std::vector<double> density() const;
    /// The strongest, by ascending frequency.
    std::vector<Line> lines() const;

  private:
    RealFft fft_;
    double bin_khz_;
    std::vector<float> window_;
    Buffer stretch_;
    Buffer transform_;
    std::vector<double> power_; ///< summed over the stretches
    double weight_ = 0;         ///< the squared window, summed over the samples that counted
};

} // namespace wirespeed::inspection
