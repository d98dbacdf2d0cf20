#pragma once

#include "runtime/cpu/frame.hpp"
#include "steps/mask/arguments.hpp"
#include "steps/plan.hpp"

#include <span>

namespace wirespeed::steps {

/// Starts each row's report, and turns the job's spans into bits that later steps can look up. A row of which too
/// little is left is masked whole.
class Mask final : public Step {
  public:
    explicit Mask(TickRatio ratio) : Step("mask"), ratio_(ratio) {}

    Arrays arrays(FrameShape const& shape) const override;
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;

  private:
    TickRatio ratio_;
};

/// [row of the anode][word]: the masked recorded ticks, and the slices that hold any. Only the rows whose report counts
/// masked ticks are written.
Array<MaskWord> masked_ticks(FrameShape const& shape);
Array<MaskWord> masked_slices(FrameShape const& shape);

/// `arrays`, with what a step must name to use the two below.
Step::Arrays with_masks(FrameShape const& shape, Step::Arrays arrays);

/// The reports and masks of one plane, or of the whole anode, on the CPU.
class PlaneMasks {
  public:
    explicit PlaneMasks(cpu::Frame const& frame) : PlaneMasks(frame, 0, frame.shape().rows) {}
    PlaneMasks(cpu::Frame const& frame, PlanePlan const& plane) : PlaneMasks(frame, plane.first_row, plane.rows) {}

    std::span<RowReport> reports() const { return reports_; }
    bool is_live(int row) const { return reports_[row].status == rules::row_live; }

    /// For `rules::is_set`: null if none of the row is masked.
    MaskWord const* ticks(int row) const { return reports_[row].masked_ticks > 0 ? ticks_[row].data() : nullptr; }
    MaskWord const* slices(int row) const { return reports_[row].masked_ticks > 0 ? slices_[row].data() : nullptr; }

  private:
    PlaneMasks(cpu::Frame const& frame, int first_row, int rows);

    std::span<RowReport> reports_;
    cpu::Rows<MaskWord> ticks_;
    cpu::Rows<MaskWord> slices_;
};

/// The same, for kernels.
gpu::RowMasks row_masks(gpu::Recorder const& gpu);
gpu::RowMasks plane_masks(gpu::Recorder const& gpu, PlanePlan const& plane);

/// Those of `values` whose bit in `masked` is not set. Unless that is all of them, they are copied into `room`.
template <class T>
std::span<T const> unmasked(std::span<T const> values, MaskWord const* masked, Buffer& room)
{
    if (masked == nullptr) {
        return values;
    }
    room.reserve(values.size_bytes());
    std::size_t count = 0;
    for (int index = 0; index < std::ssize(values); ++index) {
        room.as<T>()[count] = values[index];
        count += rules::is_set(masked, index) ? 0 : 1;
    }
    return {room.as<T>(), count};
}

} // namespace wirespeed::steps
