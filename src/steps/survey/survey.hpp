#pragma once

#include "steps/baseline/baseline.hpp"
#include "steps/survey/arguments.hpp"

#include <memory>

namespace wirespeed::steps {

/// A conditioning step that uses what the last Survey found.
class SurveyedStep : public ConditioningStep {
  public:
    using ConditioningStep::ConditioningStep;

    Arrays arrays(FrameShape const& shape) const override { return with_rows(shape, {.reads = survey_arrays(shape)}); }

  protected:
    /// One row, on the CPU.
    struct Row {
        int index;
        std::span<float> samples;
        std::span<float> cells; ///< once they have been taken; only those of a live row
        MaskWord const* masked; ///< null if none of it is
        RowReport& report;
        std::uint16_t* findings;
        rules::RowFacts facts;
        rules::Segments segments;
        rules::AdcNoise& noise;
        rules::AdcNoise& typical;

        bool is_live() const { return report.status == rules::row_live; }
        int ticks() const { return static_cast<int>(samples.size()); }
        void take_cells() const;
    };

    static std::vector<ArrayRef> survey_arrays(FrameShape const& shape);
    gpu::SurveyedRows surveyed(gpu::Recorder const& gpu) const;
    std::vector<Row> surveyed(cpu::Frame const& frame) const;
    /// Shares the live rows among the threads.
    void for_live_rows(cpu::Frame const& frame,
                       std::function<void(Row const& row, cpu::Scratch& scratch)> const& work) const;
};

/// Summarises each segment of each row, and measures from those the noise of the rows, and what is typical of each
/// plane.
class Survey final : public SurveyedStep {
  public:
    Survey(std::shared_ptr<AnodeRows const> rows, bool is_repeat)
        : SurveyedStep("survey", std::move(rows)), is_repeat_(is_repeat)
    {
    }

    Arrays arrays(FrameShape const& shape) const override { return with_rows(shape, {.writes = survey_arrays(shape)}); }
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;

  private:
    bool is_repeat_;
};

/// Takes the cells of the live rows, for a chain in which SubtractBaselines does not.
class TakeCells final : public SurveyedStep {
  public:
    explicit TakeCells(std::shared_ptr<AnodeRows const> rows) : SurveyedStep("cells", std::move(rows)) {}

    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;
};

} // namespace wirespeed::steps
