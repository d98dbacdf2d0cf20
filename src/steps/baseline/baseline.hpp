#pragma once

#include "steps/baseline/arguments.hpp"
#include "steps/mask/mask.hpp"
#include "steps/plan.hpp"

#include <memory>
#include <span>
#include <vector>

namespace wirespeed::steps {

/// [padded row][recorded tick]: ADC counts above the baseline. Masked samples, rows that are not live, and each row's
/// padding up to the transform's length are zeros. Only a GPU writes the padding rows.
Array<float> centred(PlanePlan const& plane, FrameShape const& shape);

/// All rows of the anode, for the steps that condition them together.
struct AnodeRows : Plan {
    explicit AnodeRows(Plan const& plan);

    /// `centred`, for the three planes one after another.
    Array<float> samples(FrameShape const& shape) const;

    int padded_rows = 0;
    std::vector<rules::RowFacts> facts;
};

/// A step that reads or changes the centred rows of the whole anode.
class ConditioningStep : public Step {
  public:
    ConditioningStep(std::string_view name, std::shared_ptr<AnodeRows const> rows) : Step(name), rows_(std::move(rows))
    {
    }

    std::vector<Bytes> tables() const override { return table_list(rows_->facts); }

  protected:
    /// `more`, with the rows and their masks.
    Arrays with_rows(FrameShape const& shape, Arrays more) const;
    gpu::CentredRows on_gpu(gpu::Recorder const& gpu) const;
    std::span<float> row_on_cpu(cpu::Frame const& frame, int row) const;

    std::shared_ptr<AnodeRows const> rows_;
};

/// Takes a plane's rows from the samples, and subtracts from each the median of those that are not masked. It reports
/// a row that has a NaN or an infinity among them.
class Baseline final : public PlaneStep {
  public:
    explicit Baseline(PlanePlan const& plane);

    Arrays arrays(FrameShape const& shape) const override;
    std::vector<Bytes> tables() const override { return table_list(row_of_padded_); }
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;

  private:
    std::vector<int> row_of_padded_; ///< -1 for a padding row
};

} // namespace wirespeed::steps
