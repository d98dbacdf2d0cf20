#pragma once

#include "steps/baseline/arguments.hpp"
#include "steps/plan.hpp"

#include <vector>

namespace wirespeed::steps {

/// [padded row][recorded tick]: ADC counts above the baseline. Masked samples, rows that are not live, and each row's
/// padding up to the transform's length are zeros. Only a GPU writes the padding rows.
Array<float> centred(PlanePlan const& plane, FrameShape const& shape);

/// The same with its masks, for the kernels of steps that change it. They must name `plane.padded_row_of` as a table.
gpu::CentredRows centred_rows(gpu::Recorder const& gpu, PlanePlan const& plane);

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
