#pragma once

#include "steps/screen/arguments.hpp"
#include "steps/screen/rules.hpp"
#include "steps/survey/survey.hpp"

#include <memory>

namespace wirespeed::steps {

/// What the three steps below share.
class ScreeningStep : public SurveyedStep {
  public:
    using SurveyedStep::SurveyedStep;

  protected:
    static rules::ScreenedRow screened(Row const& row);
    gpu::ScreeningPass pass(gpu::Recorder const& gpu) const;
    float full_scale() const { return static_cast<float>((1 << rows_->anode->electronics.adc_bits) - 1); }
};

/// Repairs single wild samples, and finds the segments that are garbled, stuck or saturated.
class ScreenSegments final : public ScreeningStep {
  public:
    explicit ScreenSegments(std::shared_ptr<AnodeRows const> rows) : ScreeningStep("screen", std::move(rows)) {}

    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;
};

/// Masks the segments in which the steps before it have found a fault, and clears their samples.
class MaskFaults final : public ScreeningStep {
  public:
    explicit MaskFaults(std::shared_ptr<AnodeRows const> rows) : ScreeningStep("screen", std::move(rows)) {}

    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;
};

/// Reports the rows that are dead or noisy, and silences them. It comes once all noise that can be removed is gone.
class ScreenRows final : public ScreeningStep {
  public:
    explicit ScreenRows(std::shared_ptr<AnodeRows const> rows) : ScreeningStep("screen", std::move(rows)) {}

    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;
};

} // namespace wirespeed::steps
