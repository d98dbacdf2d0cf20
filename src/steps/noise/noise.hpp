#pragma once

#include "steps/filter/filter.hpp"
#include "steps/plan.hpp"

#include <vector>

namespace wirespeed::steps {

/// Reports each row's noise after the filter "wiener", from the first tick of each quiet slice. The noise of the
/// slices themselves, which the thresholds come from, is less.
class MeasureNoise final : public PlaneStep {
  public:
    explicit MeasureNoise(PlanePlan const& plane) : PlaneStep("noise", plane)
    {
        wiener_.add(sample_filter(plane, "wiener"));
    }

    Arrays arrays(FrameShape const& shape) const override;
    std::vector<Bytes> tables() const override { return wiener_.tables(); }
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;

  private:
    PlaneFilters wiener_{plane_};
};

} // namespace wirespeed::steps
