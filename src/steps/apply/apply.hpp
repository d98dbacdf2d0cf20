#pragma once

#include "steps/filter/filter.hpp"
#include "steps/plan.hpp"

#include <vector>

namespace wirespeed::steps {

/// Which samples of the ROIs a result has, in the order that it has them.
enum class Output { gauss, wiener };

/// [row][tick], in electrons per tick: each row starts with the samples of its ROIs, one after another.
Array<float> row_charge(PlanePlan const& plane, FrameShape const& shape, Output output);

/// Gives the charge: the filtered samples of each of the plane's ROIs, less a baseline of the ROI's own. Only "gauss"
/// is refined.
class Apply final : public PlaneStep {
  public:
    Apply(PlanePlan const& plane, Output output);

    Arrays arrays(FrameShape const& shape) const override;
    std::vector<Bytes> tables() const override { return filters_.tables(); }
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;

  private:
    /// Empty for "wiener".
    Array<float> own_corrections(FrameShape const& shape) const;

    Output output_;
    PlaneFilters filters_{plane_}; ///< it has one
};

} // namespace wirespeed::steps
