#include "plan/anode_plan.hpp"

#include "core/fft.hpp"
#include "detector/cells.hpp"
#include "detector/response.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace wirespeed {
namespace {

CellTable tabulate(std::vector<Cell> const& cells, int plane, int rows)
{
    CellTable table{std::vector<std::int32_t>(rows + 1), std::vector<CellTable::Partners>(cells.size())};
    for (Cell const& cell : cells) {
        ++table.starts[cell[plane] + 1];
    }
    std::partial_sum(table.starts.begin(), table.starts.end(), table.starts.begin());
    std::vector<std::int32_t> next = table.starts;
    for (Cell const& cell : cells) {
        table.partners[next[cell[plane]]++] = {cell[(plane + 1) % plane_count], cell[(plane + 2) % plane_count]};
    }
    return table;
}

/// A multiple of four, since means come from a transform of a quarter of the length. There are only six to an octave,
/// so that frames of varying lengths share their plans.
int length_on_ladder(int least)
{
    for (int unit = ticks_per_slice;; unit *= 2) {
        for (int const rung : {32, 36, 40, 45, 50, 56}) {
            if (rung * unit >= least) {
                return rung * unit;
            }
        }
    }
}

} // namespace

AnodePlan::AnodePlan(Detector const& detector, int ident, std::string const& preset_name,
                     std::vector<NetworkInput> network_inputs)
    : planes(detector.anode(ident).planes), rows(detector.anode(ident).rows()),
      tick(detector.description().anode(ident).electronics.tick),
      preset(detector.description().anode(ident).preset(preset_name)), inputs(std::move(network_inputs))
{
    std::vector<Cell> const all_cells = find_cells(detector.anode(ident).wires, planes, preset.cell_offset);
    for (int plane = 0; plane < plane_count; ++plane) {
        responses[plane] = strip_response(detector.field_response(ident), plane,
                                          detector.description().anode(ident).electronics, preset.spng_response_slips);
        cells[plane] = tabulate(all_cells, plane, planes[plane].rows());
    }
}

int AnodePlan::padded_length(int ticks) const
{
    int const least = ticks + std::ranges::max(responses, {}, &Matrix<double>::columns).columns() - 1;
    bool const takes_means = preset.tight_rebin == Rebin::mean || std::ranges::any_of(inputs, [](auto const& input) {
                                 return input.rebin == Rebin::mean && !input.is_mask();
                             });
    return takes_means ? length_on_ladder(least) : smooth_length(least);
}

} // namespace wirespeed
