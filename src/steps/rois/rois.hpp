#pragma once

#include "steps/plan.hpp"
#include "steps/rois/arguments.hpp"

namespace wirespeed::steps {

/// Of the whole anode, since a row's place in the result follows from all before it.
Array<gpu::RoiCounts> roi_counts(FrameShape const& shape);

/// Adds a plane's ROIs and their lists to what a step reads.
Step::Arrays with_rois(PlanePlan const& plane, FrameShape const& shape, Step::Arrays more);
gpu::RoiLists roi_lists(gpu::Recorder const& gpu, PlanePlan const& plane);

/// Settles and counts a plane's ROIs, and on a GPU lists them. With a Screening, a row that is not live ends up masked,
/// so it loses its ROIs here.
class ListRois final : public PlaneStep {
  public:
    explicit ListRois(PlanePlan const& plane) : PlaneStep("rois", plane) {}

    Arrays arrays(FrameShape const& shape) const override;
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;
    void dump(Dump& dump) const override;

  private:
    bool clears_silent_rows() const { return plane_.anode->preset.screening.has_value(); }
};

} // namespace wirespeed::steps
