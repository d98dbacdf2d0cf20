#pragma once

#include "steps/filter/filter.hpp"
#include "steps/plan.hpp"

#include <vector>

namespace wirespeed::steps {

/// Gives the charge: the "gauss" samples of each of the plane's ROIs, less a baseline of the ROI's own. They follow
/// those of the planes before it.
class Apply final : public PlaneStep {
  public:
    explicit Apply(PlanePlan const& plane) : PlaneStep("apply", plane), gauss_(sample_filter(plane, "gauss")) {}

    Arrays arrays(FrameShape const& shape) const override;
    std::vector<Bytes> tables() const override { return table_list(plane_.padded_row_of, gauss_); }
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;
    void dump(Dump& dump) const override;

  private:
    /// With a Screening, every row that is not live ends up masked, so its ROIs would only be thrown away.
    bool clears_silent_rows() const { return plane_.anode->preset.screening.has_value(); }

    Spectrum gauss_;
};

} // namespace wirespeed::steps
