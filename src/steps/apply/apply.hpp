#pragma once

#include "steps/filter/filter.hpp"
#include "steps/plan.hpp"

#include <vector>

namespace wirespeed::steps {

/// Gives the charge: the "gauss" samples of each of the plane's ROIs, less a baseline of the ROI's own. They follow
/// those of the planes before it. If it gives "wiener" too, that is found in the same way, but is not refined.
class Apply final : public PlaneStep {
  public:
    Apply(PlanePlan const& plane, bool gives_wiener);

    Arrays arrays(FrameShape const& shape) const override;
    std::vector<Bytes> tables() const override { return filters_.tables(); }
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;

  private:
    int outputs() const { return filters_.size(); }

    PlaneFilters filters_{plane_}; ///< for each output
};

} // namespace wirespeed::steps
