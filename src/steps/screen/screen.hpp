#pragma once

#include "steps/plan.hpp"

#include <optional>
#include <vector>

namespace wirespeed::steps {

/// One row, with a column for each of the plane's: its roughness in its quietest segment, in ADC counts, or
/// `rules::unknown()` if it is not live or no segment can be judged.
Array<float> quietest(PlanePlan const& plane);

/// Measures each row's roughness. With a Screening, it then reports dead and noisy rows, and silences them.
class Screen final : public PlaneStep {
  public:
    Screen(PlanePlan const& plane, std::optional<Screening> screening)
        : PlaneStep("condition", plane), screening_(screening)
    {
    }

    Arrays arrays(FrameShape const& shape) const override;
    std::vector<Bytes> tables() const override { return table_list(plane_.padded_row_of); }
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;

  private:
    std::optional<Screening> screening_;
};

} // namespace wirespeed::steps
