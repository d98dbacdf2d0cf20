#pragma once

#include "runtime/step.hpp"
#include "steps/anode_plan.hpp"

#include <memory>
#include <string_view>
#include <vector>

namespace wirespeed {

/// The sizes of the work on the frames of one anode that pad to one length.
struct Plan {
    Plan(std::shared_ptr<AnodePlan const> anode_plan, int padded_length, TickRatio tick_ratio = {});

    std::shared_ptr<AnodePlan const> anode;
    int length; ///< of the transforms in time
    /// Resampling costs nothing: rows are transformed at `recorded_length`, which spans the same time and so has the
    /// same frequencies, and come back at `length`.
    TickRatio ratio;
    int recorded_length;
    int bins; ///< the frequencies that are kept, from zero upwards
};

/// The same, with those of one plane. In arrays of padded rows, each group of neighbouring rows is followed by silent
/// ones, so that its two ends do not meet in a transform across the rows.
struct PlanePlan : Plan {
    struct Group {
        int rows;
        int first_padded_row;
        int padded_rows;
    };

    PlanePlan(Plan const& plan, int plane);

    PlanePreset const& preset() const { return anode->preset.planes[index]; }

    /// Its rows of an array that has all of the anode's, or has none.
    template <class T>
    Array<T> part_of(Array<T> const& whole) const
    {
        return whole.rows() > 0 ? whole.row_range(first_row, rows) : whole;
    }

    int index;
    std::string_view name;
    int first_row; ///< among the rows of the anode
    int rows;
    int first_padded_row = 0; ///< likewise, when the planes before it are padded
    int padded_rows = 0;
    std::vector<Group> groups;
    std::vector<int> padded_row_of; ///< for each row
};

/// A step that works on one plane.
class PlaneStep : public Step {
  public:
    PlaneStep(std::string_view name, PlanePlan plane) : Step(name, plane.name), plane_(std::move(plane)) {}

  protected:
    PlanePlan plane_;
};

} // namespace wirespeed
