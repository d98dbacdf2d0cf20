#include "workflows/validation/angles.hpp"

#include "core/units.hpp"

#include <algorithm>
#include <numeric>

namespace wirespeed::validation {
namespace {

constexpr double half_length = 500 * units::mm;
constexpr int margin_ticks = 30;

double quantile(std::vector<double> const& sorted, double share)
{
    if (sorted.empty()) {
        return NAN;
    }
    double const position = share * static_cast<double>(sorted.size() - 1);
    auto const below = static_cast<std::size_t>(position);
    return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                     position - static_cast<double>(below));
}

/// Appends found / true - 1 for each wire between the ends of one track.
void add_track(Rig& rig, int plane, double angle, std::vector<double>& residuals)
{
    WirePlane const& wires = rig.wires(plane);
    PlanePoint const middle = rig.any_point(0.02);
    double const middle_depth = std::min(1 * units::m, rig.greatest_depth() / 2);
    double const middle_tick = rig.ticks() / 2.0 + rig.random().uniform(-2, 2);
    std::vector<Depo> depos;
    for (int step = 0; step < 2 * half_length; ++step) {
        double const along = step + 0.5 - half_length;
        double const deeper = along * std::sin(angle);
        depos.push_back(rig.depo(middle + along * std::cos(angle) * wires.normal(), middle_depth + deeper,
                                 middle_tick + deeper / rig.tick_length(), 5000));
    }
    PlaneImages const images = std::move(rig.run(depos)[plane]);

    double const half_wires = half_length * std::cos(angle) / wires.pitch();
    int const half_ticks =
        std::min(static_cast<int>(half_length * std::sin(angle) / rig.tick_length()) + margin_ticks, rig.ticks() / 2);
    auto const sum = [&](std::span<float const> row) {
        return std::accumulate(&row[rig.ticks() / 2 - half_ticks], row.data() + rig.ticks() / 2 + half_ticks, 0.0);
    };
    for (int wire = 0; wire < wires.size(); ++wire) {
        if (std::abs(wire - wires.coordinate(middle)) <= half_wires && sum(images.truth[wire]) > 0) {
            residuals.push_back(sum(images.found[wire]) / sum(images.truth[wire]) - 1);
        }
    }
}

} // namespace

AngleFigures study_angle(Rig& rig, int plane, double degrees, int tracks)
{
    std::vector<double> residuals;
    for (int track = 0; track < tracks; ++track) {
        add_track(rig, plane, degrees * units::degree, residuals);
    }
    auto const wires = static_cast<double>(residuals.size());
    auto const missed = static_cast<double>(std::erase(residuals, -1.0));
    std::ranges::sort(residuals);
    return {quantile(residuals, 0.5), (quantile(residuals, 0.84) - quantile(residuals, 0.16)) / 2, missed / wires};
}

} // namespace wirespeed::validation
