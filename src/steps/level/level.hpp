#pragma once

#include "steps/level/arguments.hpp"
#include "steps/survey/survey.hpp"

#include <memory>
#include <vector>

namespace wirespeed::steps {

/// [row of the anode][word]: the slices that are masked, or lie in a long pulse. Only live rows are written.
Array<MaskWord> unquiet_slices(FrameShape const& shape);

/// What the two steps below share.
class LevellingStep : public SurveyedStep {
  public:
    /// Refuses more coupling capacitors than it has room for.
    explicit LevellingStep(std::shared_ptr<AnodeRows const> rows);

    Arrays arrays(FrameShape const& shape) const override;
    std::vector<Bytes> tables() const override { return table_list(rows_->facts, decays_); }

  protected:
    /// [row][segment], in ADC counts.
    static Array<float> baselines(FrameShape const& shape) { return {"baselines", 0, shape.rows, shape.segments()}; }
    gpu::LevelPass pass(gpu::Recorder const& gpu) const;
    bool finds_dips() const { return rows_->anode->preset.screening.has_value(); }

    std::vector<float> decays_; ///< [plane][capacitor], as TrackedRow has them
};

/// Follows each row's baseline through slopes, tails, steps and the undershoot of coupling capacitors, however much of
/// the row a track fills. With a Screening, it also finds dips.
class TrackBaselines final : public LevellingStep {
  public:
    using LevellingStep::LevellingStep;

    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;
};

/// It takes the cells too.
class SubtractBaselines final : public LevellingStep {
  public:
    using LevellingStep::LevellingStep;

    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;
};

} // namespace wirespeed::steps
