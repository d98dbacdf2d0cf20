#include "steps/anode_plan.hpp"

#include "core/fft.hpp"
#include "detector/channels.hpp"
#include "detector/response.hpp"
#include "io/data_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

namespace wirespeed {
namespace {

/// The cells are compared as they come out, since wires that differ by a rounding can give different ones.
std::string shape_of(AnodePlan const& plan, AnodeDescription const& anode, std::string const& preset_name)
{
    Electronics const& chip = anode.electronics;
    std::string all =
        fmt::format("{} {} {} {} {} {} {} {} {} {}", anode.presets.at(preset_name).to_json(), plan.tick, chip.gain,
                    chip.shaping, chip.adc_bits, chip.rc_times, plan.noise_groups, plan.shield_shares,
                    plan.expected_noise, sha256(std::as_bytes(std::span(plan.cells))));
    for (auto const& [row, own] : plan.calibration) {
        all += fmt::format(" {} {} {} {}", row, own.gain, own.shaping, own.delay);
    }
    for (AnodePlan::Plane const& plane : plan.planes) {
        all += sha256(std::as_bytes(plane.response.flat()));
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

AnodePlan::AnodePlan(Detector const& detector, int ident, std::string const& preset_name, NetworkUse network_use)
    : rows(detector.anode(ident).rows()), tick(detector.description().anode(ident).electronics.tick),
      preset(read_preset(detector.description().anode(ident), preset_name)), network(std::move(network_use)),
      cells(find_cells(detector.anode(ident).wires, detector.anode(ident).planes, preset.cell_offset)),
      electronics(detector.description().anode(ident).electronics)
{
    AnodeDescription const& description = detector.description().anode(ident);
    for (int index = 0; index < plane_count; ++index) {
        PlaneRows const& source = detector.anode(ident).planes[index];
        Plane& plane = planes[index] = {source.first_row, source.rows(), source.groups};
        plane.response =
            strip_response(detector.field_response(ident), index, description.electronics, preset.spng_response_slips);
    }
    if (preset.coherent_removal) {
        noise_groups = wirespeed::noise_groups(detector, ident);
    }
    if (preset.coherent_removal && preset.coherent_removal->removes_shield_pulses) {
        std::vector<double> const lengths = detector.anode(ident).conductor_lengths(0);
        for (double const longest = std::ranges::max(lengths); double const length : lengths) {
            shield_shares.push_back(std::round(static_cast<float>(length / longest) * 256) / 256);
        }
    }
    for (double const counts : wirespeed::expected_noise(detector, ident)) {
        expected_noise.push_back(std::round(static_cast<float>(counts) * 16) / 16 +
                                 0.01F); // so that like anodes get the same
    }
    for (auto const& [channel, own] : detector.description().calibration) {
        if (detector.ident_of(channel) == ident) {
            calibration[detector.locate(channel).row] = own;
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
    bool const takes_means =
        preset.tight_rebin == Rebin::mean || std::ranges::any_of(network.inputs, [](auto const& input) {
            return input.rebin == Rebin::mean && !input.is_mask();
        });
    int const length = takes_means ? length_on_ladder(least) : smooth_length(least);
    int const multiple = ratio == TickRatio() ? 1 : granule_ticks; // so that it is a whole number of recorded ticks too
    return multiple * smooth_length(divide_up(length, multiple));
}

} // namespace wirespeed
