#pragma once

#include "steps/plan.hpp"

#include <vector>

namespace wirespeed::steps {

/// Whether the plane's network comes with a refinement, and its ROIs have anchors outside them, as that was trained
/// for.
bool needs_refinement(PlanePlan const& plane);

/// [row][slice], in electrons per tick: the noise that is left in a pixel once its ROI's baseline is gone. Only the
/// pixels of ROIs are written. Empty unless the plane needs refinement.
Array<float> corrections(PlanePlan const& plane, FrameShape const& shape);

/// The deconvolution makes noise alike on neighbouring wires and ticks. So the samples round an ROI tell some of the
/// noise within it, which a straight baseline cannot follow. A small network estimates that.
class Refine final : public PlaneStep {
  public:
    /// Refuses a refinement of another size, or a model that does not read the means of "gauss".
    explicit Refine(PlanePlan const& plane);

    Arrays arrays(FrameShape const& shape) const override;
    std::vector<Bytes> tables() const override { return table_list(plane_.anode->network.refinement); }
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;
    void dump(Dump& dump) const override;

  private:
    Array<float> image(FrameShape const& shape) const;

    int slicing_; ///< of "gauss"
};

} // namespace wirespeed::steps
