#pragma once

#include "steps/plan.hpp"

#include <vector>

namespace wirespeed::steps {

/// One row with a column for each of the plane's: its noise in a slicing, in electrons per tick.
Array<float> row_noise(PlanePlan const& plane, int slicing);

/// One number: the median noise of the plane's live rows in its first slicing, or the least that the network allows.
Array<float> noise_unit(PlanePlan const& plane);

/// Whether the plane's network takes any of the above.
bool needs_gauge(PlanePlan const& plane);

/// Measures the noise of the deconvolved rows, for a network.
class Gauge final : public PlaneStep {
  public:
    explicit Gauge(PlanePlan const& plane);

    Arrays arrays(FrameShape const& shape) const override;
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;
    void dump(Dump& dump) const override;

  private:
    std::vector<int> slicings_ = {0};
};

} // namespace wirespeed::steps
