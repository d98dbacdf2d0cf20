#pragma once

#include "core/matrix.hpp"
#include "core/threads.hpp"

#include <cstdint>

namespace wirespeed::inspection {

/// The correlation between the noise of the channels of one plane, as a mean over frames. Many channels are taken in
/// bins of consecutive ones; each cell is then the mean over its pairs of different channels.
class Correlation {
  public:
    static constexpr int most_bins = 288;

    /// The first frame sets the bins. One with channels beyond them starts the matrix anew, with wider ones.
    /// \param channels  ascending
    /// \param noise     a row for each, as `isolate_noise` leaves it
    void add(std::span<std::int32_t const> channels, MatrixView<float const> noise, Threads& threads);

    int first_channel() const { return first_; }
    int channels_per_bin() const { return width_; }
    /// [bin][bin]; 0 where nothing was measured.
    Matrix<float> matrix() const;
    /// The mean for channels with consecutive numbers; NaN if there were none.
    double between_neighbours() const;

  private:
    void cover(int first, int last);

    int first_ = 0;
    int last_ = 0;
    int width_ = 1;
    Matrix<float> sums_; ///< of the pairs' coefficients, on and below the diagonal
    Matrix<float> pairs_;
    double neighbour_sum_ = 0;
    double neighbour_pairs_ = 0;
};

} // namespace wirespeed::inspection
