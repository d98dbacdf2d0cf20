#pragma once

#include "runtime/gpu/block_fft.hpp"
#include "steps/lines/arguments.hpp"
#include "steps/survey/survey.hpp"

#include <memory>
#include <vector>

namespace wirespeed::steps {

/// Finds lines in each row's spectrum, with its signal left out. It fits a wave to the samples and subtracts that,
/// since a notch would take signal too, and leave the wave at the ends of the row.
class RemoveLines final : public SurveyedStep {
  public:
    explicit RemoveLines(std::shared_ptr<AnodeRows const> rows);

    bool applies(FrameShape const& shape) const override { return shape.recorded_ticks >= 8 * rules::floor_bins; }
    std::vector<Bytes> tables() const override { return fft_.tables(table_list(rows_->facts, thresholds_)); }
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;

  private:
    int length_; ///< of the transform, in cells of four ticks
    gpu::BlockFft fft_;
    std::vector<float> thresholds_; ///< for each bin: times the floor
};

} // namespace wirespeed::steps
