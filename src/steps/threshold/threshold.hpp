#pragma once

#include "steps/mask/mask.hpp"
#include "steps/plan.hpp"
#include "steps/threshold/rules.hpp"

namespace wirespeed::steps {

/// [row][word]: the slices that stand out from their row's noise. They are the first ROIs.
Array<MaskWord> tight(PlanePlan const& plane, FrameShape const& shape);

/// The plane's rows of `unquiet_slices`, or none if the preset does not track baselines.
Array<MaskWord> unquiet_in(PlanePlan const& plane, FrameShape const& shape);

/// The slices of a row that its noise is not judged from; null for none.
inline MaskWord const* skipped_in(cpu::Rows<MaskWord> const& unquiet, PlaneMasks const& masks, int row)
{
    return unquiet.rows() > 0 && masks.is_live(row) ? unquiet[row].data() : masks.slices(row);
}

/// From a value for each slice, but for those that are `skipped`. The values may be in `scratch.waveform`, and are then
/// lost.
rules::RowNoise noise_of(std::span<float const> slices, MaskWord const* skipped, NoiseEstimator estimator,
                         cpu::Scratch& scratch);

/// Judges each row's noise from the slices that are neither masked nor in a long pulse, and makes the tight mask.
/// Unless a network follows, that is also the plane's ROIs.
class Threshold final : public PlaneStep {
  public:
    explicit Threshold(PlanePlan const& plane) : PlaneStep("threshold", plane) {}

    Arrays arrays(FrameShape const& shape) const override;
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;
    void dump(Dump& dump) const override;
};

/// Sets the bit of each slice that is above `level`.
void mark_above(std::span<float const> slices, float level, std::span<MaskWord> mask);

} // namespace wirespeed::steps
