#pragma once

#include "steps/apply/apply.hpp"

namespace wirespeed::steps {

/// Puts a plane's samples in their places in the result, so that the host need only copy it. With the last output go
/// the rows' ROIs, reports and findings.
class Deliver final : public Step {
  public:
    Deliver(PlanePlan plane, Output output, int outputs)
        : Step("copy out"), plane_(std::move(plane)), output_(output), outputs_(outputs)
    {
    }

    Arrays arrays(FrameShape const& shape) const override;
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;

  private:
    PlanePlan plane_;
    Output output_;
    int outputs_;
};

} // namespace wirespeed::steps
