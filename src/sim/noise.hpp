#pragma once

#include "core/fft.hpp"
#include "detector/detector.hpp"
#include "sim/random.hpp"

#include <map>
#include <span>
#include <vector>

namespace wirespeed::sim {

/// The noise of one plane's channels, each independent of the others.
class Noise {
  public:
    /// \param length  of the waveforms
    Noise(Detector const& detector, Anode const& anode, int plane, SimulationSettings const& settings, int length);

    /// Adds `scale` times a draw to the unnormalised spectrum of a row's voltage.
    void add(int row, float scale, Random& random, std::span<Complex> spectrum) const;

    /// Of a row's voltage.
    double rms(int row) const;

  private:
    /// The standard deviation of the real and of the imaginary part of each bin, by length of conductor.
    std::map<int, std::vector<float>> sigmas_;
    std::vector<int> lengths_; ///< of each row's conductor, in mm, rounded down to 10
};

} // namespace wirespeed::sim
