#include "plan/anode_plan.hpp"

#include "core/fft.hpp"
#include "detector/cells.hpp"
#include "detector/response.hpp"

#include <algorithm>
#include <bit>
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

/// Batcher's merge exchange.
std::vector<BoardTable::Comparison> sorting_network(unsigned size)
{
    std::vector<BoardTable::Comparison> comparisons;
    unsigned const half = std::bit_ceil(size) / 2;
    for (unsigned bit = half; bit > 0; bit /= 2) {
        for (unsigned span = 2 * half; span > bit; span /= 2) {
            bool const is_first_pass = span == 2 * half;
            unsigned const distance = is_first_pass ? bit : span - bit;
            for (unsigned low = 0; low + distance < size; ++low) {
                if (((low & bit) == 0) == is_first_pass) {
                    comparisons.push_back({static_cast<std::uint8_t>(low), static_cast<std::uint8_t>(low + distance)});
                }
            }
        }
    }
    return comparisons;
}

BoardTable tabulate(PlaneRows const& plane, BoardLayout layout)
{
    std::vector<std::vector<int>> const boards = rows_by_board(plane, layout);
    BoardTable table{{static_cast<int>(boards.size()), layout.channels},
                     std::vector<std::int32_t>(plane.rows()),
                     sorting_network(layout.channels)};
    std::ranges::fill(table.rows.flat(), -1);
    for (int board = 0; board < table.rows.rows(); ++board) {
        std::ranges::copy(boards[board], table.rows[board].begin());
        for (int const row : boards[board]) {
            table.board_of_row[row] = board;
        }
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
        if (auto const& layout = detector.description().anode(ident).boards; layout && preset.coherent_removal) {
            boards[plane] = tabulate(planes[plane], (*layout)[plane]);
        }
    }
}

int AnodePlan::padded_length(int ticks, TickRatio ratio) const
{
    int const least =
        static_cast<int>(ratio.of(ticks)) + std::ranges::max(responses, {}, &Matrix<double>::columns).columns() - 1;
    bool const takes_means = preset.tight_rebin == Rebin::mean || std::ranges::any_of(inputs, [](auto const& input) {
                                 return input.rebin == Rebin::mean && !input.is_mask();
                             });
    int const length = takes_means ? length_on_ladder(least) : smooth_length(least);
    int const multiple = ratio == TickRatio() ? 1 : granule_ticks; // so that it is a whole number of recorded ticks too
    return multiple * smooth_length(divide_up(length, multiple));
}

} // namespace wirespeed
