#pragma once

#include "steps/plan.hpp"

#include <cstdint>
#include <vector>

namespace wirespeed::steps {

/// The front-end boards of one plane.
struct BoardTable {
    /// Puts the lesser of two values first.
    struct alignas(2) Comparison {
        std::uint8_t low;
        std::uint8_t high;
    };

    explicit BoardTable(AnodePlan::Plane const& plane);

    Matrix<std::int32_t> rows; ///< [board][place], or -1 for a place that is empty
    std::vector<std::int32_t> board_of_row;
    std::vector<Comparison> sorting; ///< sorts a board's values with no branch that depends on them
};

/// Channels on one front-end board pick up the same noise. This estimates it as their median at each tick, and
/// subtracts each row's share of it.
class RemoveCoherent final : public PlaneStep {
  public:
    RemoveCoherent(PlanePlan const& plane, CoherentRemoval removal)
        : PlaneStep("coherent", plane), removal_(removal), boards_(plane.anode->planes[plane.index])
    {
    }

    Arrays arrays(FrameShape const& shape) const override;
    std::vector<Bytes> tables() const override;
    void run(cpu::Frame& frame) const override;
    void record(gpu::Recorder& gpu) const override;

  private:
    CoherentRemoval removal_;
    BoardTable boards_;
};

} // namespace wirespeed::steps
