#include "steps/anode_plan.hpp"

#include "core/fft.hpp"
#include "detector/response.hpp"
#include "io/data_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <utility>

namespace wirespeed {
namespace {

/// The cells are compared as they come out, since wires that differ by a rounding can give different ones.
std::string shape_of(AnodePlan const& plan, AnodeDescription const& anode, std::string const& preset_name)
{
    std::string all = fmt::format("{} {} {} {}", anode.presets.at(preset_name).to_json(), plan.tick,
                                  anode.electronics.gain, sha256(std::as_bytes(std::span(plan.cells))));
    for (AnodePlan::Plane const& plane : plan.planes) {
        all += fmt::format("{} {} {}", plane.boards, plane.board_size, sha256(std::as_bytes(plane.response.flat())));
        for (RowGroup const& group : plane.groups) {
            all += fmt::format(" {} {}", group.rows, group.is_ring);
        }
    }
    return sha256(bytes_of(all));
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
    : rows(detector.anode(ident).rows()), tick(detector.description().anode(ident).electronics.tick),
      preset(read_preset(detector.description().anode(ident), preset_name)), inputs(std::move(network_inputs)),
      cells(find_cells(detector.anode(ident).wires, detector.anode(ident).planes, preset.cell_offset))
{
    AnodeDescription const& description = detector.description().anode(ident);
    for (int index = 0; index < plane_count; ++index) {
        PlaneRows const& source = detector.anode(ident).planes[index];
        Plane& plane = planes[index] = {source.first_row, source.rows(), source.groups};
        plane.response =
            strip_response(detector.field_response(ident), index, description.electronics, preset.spng_response_slips);
        if (preset.coherent_removal) {
            plane.boards = rows_by_board(source, description.boards.value()[index]);
            plane.board_size = description.boards.value()[index].channels;
        }
    }
    shape = shape_of(*this, description, preset_name);
}

int AnodePlan::response_ticks() const
{
    int longest = 0;
    for (Plane const& plane : planes) {
        longest = std::max(longest, plane.response.columns());
    }
    return longest;
}

int AnodePlan::padded_length(int ticks, TickRatio ratio) const
{
    int const least = static_cast<int>(ratio.of(ticks)) + response_ticks() - 1;
    bool const takes_means = preset.tight_rebin == Rebin::mean || std::ranges::any_of(inputs, [](auto const& input) {
                                 return input.rebin == Rebin::mean && !input.is_mask();
                             });
    int const length = takes_means ? length_on_ladder(least) : smooth_length(least);
    int const multiple = ratio == TickRatio() ? 1 : granule_ticks; // so that it is a whole number of recorded ticks too
    return multiple * smooth_length(divide_up(length, multiple));
}

} // namespace wirespeed
