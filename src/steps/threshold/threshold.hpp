#pragma once

#include "steps/plan.hpp"

namespace wirespeed::steps {

/// [row][word]: the slices that stand out from their row's noise. They are the first ROIs.
Array<MaskWord> tight(PlanePlan const& plane, FrameShape const& shape);

/// Judges each row's noise from the slices that are not masked, and makes the tight mask. Unless a network follows,
/// that is also the plane's ROIs.
class Threshold final : public PlaneStep {
  public:
    explicit Threshold(PlanePlan const& plane) : PlaneStep("threshold", plane) {}

    Arrays arrays(FrameShape const& shape) const override;
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;
    void dump(Dump& dump) const override;
};

} // namespace wirespeed::steps
