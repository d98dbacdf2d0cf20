#include "steps/plan.hpp"

#include "core/fft.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

namespace wirespeed {

Plan::Plan(std::shared_ptr<AnodePlan const> anode_plan, int padded_length, TickRatio tick_ratio)
    : anode(std::move(anode_plan)), length(padded_length), ratio(tick_ratio),
      recorded_length(length / ratio.processed * ratio.recorded),
      bins(static_cast<int>(
          std::min<double>(std::ceil(anode->preset.bandwidth * anode->tick * length), spectrum_bins(recorded_length))))
{
}

PlanePlan::PlanePlan(Plan const& plan, int plane)
    : Plan(plan), index(plane), name(plane_names[plane]), first_row(anode->planes[plane].first_row),
      rows(anode->planes[plane].rows)
{
    if (plane > 0) {
        PlanePlan const before(plan, plane - 1);
        first_padded_row = before.first_padded_row + before.padded_rows;
    }
    int const reach = anode->planes[plane].response.rows() - 1;
    for (RowGroup const& group : anode->planes[plane].groups) {
        groups.push_back({group.rows, padded_rows, group.is_ring ? group.rows : smooth_length(group.rows + 2 * reach)});
        for (int row = 0; row < group.rows; ++row) {
            padded_row_of.push_back(padded_rows + row);
        }
        padded_rows += groups.back().padded_rows;
    }
}

} // namespace wirespeed
