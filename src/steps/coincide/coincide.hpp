#pragma once

#include "steps/plan.hpp"

#include <cstdint>
#include <memory>
#include <vector>

namespace wirespeed::steps {

/// The cells of an anode, listed under the rows of each plane.
struct CellTables {
    /// A cell's rows in the two other planes. U follows W.
    struct alignas(4) Partners {
        std::uint16_t next;
        std::uint16_t after_next;
    };

    explicit CellTables(AnodePlan const& anode);

    PerPlane<std::vector<std::int32_t>> starts; ///< row r has the partners from starts[r] up to starts[r + 1]
    PerPlane<std::vector<Partners>> partners;
};

/// [row][word]: the slices in which the two other planes are both tight in some cell of the row.
Array<MaskWord> seen(PlanePlan const& plane, FrameShape const& shape);

/// Makes one plane's seen mask, once every plane has its tight mask.
class Coincide final : public PlaneStep {
  public:
    Coincide(PerPlane<PlanePlan> const& planes, int plane, std::shared_ptr<CellTables const> cells)
        : PlaneStep("coincide", planes[plane]), next_(planes[(plane + 1) % plane_count]),
          after_next_(planes[(plane + 2) % plane_count]), cells_(std::move(cells))
    {
    }

    Arrays arrays(FrameShape const& shape) const override;
    std::vector<Bytes> tables() const override;
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;
    void dump(Dump& dump) const override;

  private:
    PlanePlan next_;
    PlanePlan after_next_; ///< a GPU goes through the cells by this one's rows, and skips those that are quiet
    std::shared_ptr<CellTables const> cells_;
};

} // namespace wirespeed::steps
