#include "detector/response.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"
#include "core/fft.hpp"
#include "core/units.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

namespace wirespeed {
namespace {

constexpr double steps_per_pitch = 100;

/// The mean current over each strip, as [m][sample]. Each path stands for the positions that are nearest to it.
Matrix<double> strip_currents(PlaneResponse const& plane, bool truncate_positions)
{
    std::map<double, std::vector<PathResponse const*>> nodes; // by position, in steps
    for (PathResponse const& path : plane.paths) {
        double const exact = std::abs(path.pitch_position / (0.01 * plane.pitch));
        double const position = truncate_positions ? std::trunc(exact) : std::round(exact);
        nodes[position].push_back(&path);
        nodes[-position].push_back(&path);
    }

    constexpr double infinity = std::numeric_limits<double>::infinity();
    Matrix<double> currents(plane.reach() + 1, plane.samples());
    for (auto node = nodes.begin(); node != nodes.end(); ++node) {
        double const low = node == nodes.begin() ? -infinity : (std::prev(node)->first + node->first) / 2;
        double const high = std::next(node) == nodes.end() ? infinity : (std::next(node)->first + node->first) / 2;
        for (int strip = 0; strip < currents.rows(); ++strip) {
            double const overlap =
                std::min(high / steps_per_pitch, strip + 0.5) - std::max(low / steps_per_pitch, strip - 0.5);
            if (overlap <= 0) {
                continue;
            }
            double const weight = overlap / static_cast<double>(node->second.size());
            for (PathResponse const* const path : node->second) {
                std::ranges::transform(currents[strip], path->current, currents[strip].begin(),
                                       [&](double sum, double current) { return sum + weight * current; });
            }
        }
    }
    return currents;
}

} // namespace

Matrix<double> strip_response(FieldResponse const& field, int plane, Electronics const& electronics, bool spng_slips)
{
    int const samples_per_tick = static_cast<int>(std::lround(electronics.tick / field.period));
    if (samples_per_tick * field.period != electronics.tick) {
        refuse("the tick, {} ns, is not a multiple of the field response's period, {} ns", electronics.tick,
               field.period);
    }
    Matrix<double> const currents = strip_currents(field.planes[plane], spng_slips);
    std::vector<double> const shaper = electronics.sampled_response(
        field.period, static_cast<int>(std::max(50 * units::us, electronics.duration()) / field.period));
    int const convolved = currents.columns() + static_cast<int>(shaper.size()) - 1;
    int const fine = round_up(convolved, 2 * samples_per_tick);
    int const ticks = fine / samples_per_tick;

    double const counts_per_volt = std::exp2(electronics.adc_bits) / (electronics.adc_high - electronics.adc_low);
    // Negative, so that collected electrons come out positive.
    double const scale = -field.period * counts_per_volt / (spng_slips ? convolved : fine);
    auto const shaper_spectrum = precise_spectrum(shaper, fine);

    Matrix<double> response(currents.rows(), ticks);
    for (int strip = 0; strip < currents.rows(); ++strip) {
        auto spectrum = precise_spectrum(currents[strip], fine);
        std::ranges::transform(spectrum, shaper_spectrum, spectrum.begin(),
                               [&](auto current, auto shaping) { return scale * current * shaping; });
        std::ranges::copy(precise_signal(std::move(spectrum), ticks), response[strip].begin());
    }
    return response;
}

} // namespace wirespeed
