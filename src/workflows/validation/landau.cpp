#include "workflows/validation/landau.hpp"

#include "core/arithmetic.hpp"
#include "core/units.hpp"

#include <algorithm>
#include <numeric>

namespace wirespeed::validation {
namespace {

constexpr int clear_ticks = 40; ///< that a track has to itself, before and after it
constexpr int spare_ticks = 96; ///< at each end of a frame; a signal starts long before its charge arrives

/// At right angles to the wires of one plane.
struct Track {
    int plane;
    double angle;
    double length;
    PlanePoint middle;
    double first_tick; ///< of the stretch of the frame that it has to itself
    double ticks;
    std::vector<Depo> steps; ///< x is the distance from its start
};

Track draw_track(Rig& rig, int plane, double degrees, double length)
{
    double const angle = degrees * units::degree;
    double const ticks = length * std::sin(angle) / rig.tick_length() + 2 * clear_ticks + rig.random().uniform();
    return {plane, angle, length, rig.any_point(0.3), 0, ticks, rig.fluctuating_steps(length)};
}

/// Puts the tracks one after another in time, into as many frames as they need.
std::vector<std::vector<Track>> fill_frames(Rig const& rig, std::vector<Track> tracks)
{
    std::vector<std::vector<Track>> frames;
    for (double tick = HUGE_VAL; Track & track : tracks) {
        if (tick + track.ticks > rig.ticks() - spare_ticks) {
            frames.emplace_back();
            tick = spare_ticks;
        }
        track.first_tick = tick;
        tick += track.ticks;
        frames.back().push_back(std::move(track));
    }
    return frames;
}

/// \param depth  of each track's middle
std::vector<Depo> depos_of(Rig const& rig, std::span<Track const> tracks, double depth)
{
    std::vector<Depo> depos;
    for (Track const& track : tracks) {
        for (Depo const& step : track.steps) {
            double const along = step.x - track.length / 2;
            double const deeper = along * std::sin(track.angle);
            depos.push_back(rig.depo(track.middle + along * std::cos(track.angle) * rig.wires(track.plane).normal(),
                                     depth + deeper, track.first_tick + track.ticks / 2 + deeper / rig.tick_length(),
                                     step.electrons));
        }
    }
    return depos;
}

double bias_of(Rig const& rig, Track const& track, PerPlane<PlaneImages> const& images)
{
    WirePlane const& wires = rig.wires(track.plane);
    double const half_wires = track.length / 2 * std::cos(track.angle) / wires.pitch();
    auto const sum = [&](Matrix<float> const& image) {
        int const end = std::min(static_cast<int>(track.first_tick + track.ticks), rig.ticks());
        double total = 0;
        for (int wire = 0; wire < wires.size(); ++wire) {
            if (std::abs(wire - wires.coordinate(track.middle)) <= half_wires) {
                total = std::accumulate(image[wire].begin() + static_cast<int>(track.first_tick),
                                        image[wire].begin() + end, total);
            }
        }
        return total;
    };
    return sum(images[track.plane].found) / sum(images[track.plane].truth) - 1;
}

Estimate mean_of(std::vector<double> const& values)
{
    auto const count = static_cast<double>(values.size());
    double const mean = std::reduce(values.begin(), values.end()) / count;
    double const squares = std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(),
                                                 [=](double value) { return square(value - mean); });
    return {mean, std::sqrt(squares / (count * (count - 1)))};
}

/// By least squares.
double slope_of(std::span<double const> x, std::span<double const> y)
{
    double const middle = std::reduce(x.begin(), x.end()) / static_cast<double>(x.size());
    double products = 0;
    double squares = 0;
    for (std::size_t index = 0; index < x.size(); ++index) {
        products += (x[index] - middle) * y[index];
        squares += square(x[index] - middle);
    }
    return products / squares;
}

} // namespace

PerPlane<std::vector<Estimate>> study_landau_angles(Rig& rig, int tracks)
{
    std::vector<Track> drawn;
    for (double const degrees : landau_angles) {
        for (int track = 0; track < plane_count * tracks; ++track) {
            drawn.push_back(draw_track(rig, track % plane_count, degrees, 500 * units::mm));
        }
    }
    PerPlane<std::vector<Estimate>> figures;
    PerPlane<std::vector<double>> biases; // at the present angle
    for (std::vector<Track> const& frame : fill_frames(rig, std::move(drawn))) {
        auto const images = rig.run(depos_of(rig, frame, std::min(1 * units::m, rig.greatest_depth() / 2)));
        for (Track const& track : frame) {
            biases[track.plane].push_back(bias_of(rig, track, images));
            if (std::ssize(biases[track.plane]) == tracks) {
                figures[track.plane].push_back(mean_of(biases[track.plane]));
                biases[track.plane].clear();
            }
        }
    }
    return figures;
}

PerPlane<DepthFigures> study_depth(Rig& rig, int frames)
{
    constexpr int depth_count = 4;
    constexpr double length = 280 * units::mm;
    double const nearest = std::min(length / 4, rig.greatest_depth() / 4); // the whole track just fits
    std::vector<double> depths(depth_count);
    for (int index = 0; index < depth_count; ++index) {
        depths[index] = std::lerp(nearest, rig.greatest_depth() - nearest, index / (depth_count - 1.0));
    }
    std::vector<Track> drawn;
    int const tracks = 3 * plane_count * frames;
    drawn.reserve(tracks);
    for (int track = 0; track < tracks; ++track) {
        drawn.push_back(draw_track(rig, track % plane_count, 30, length));
    }

    PerPlane<std::array<std::vector<double>, depth_count>> biases;
    PerPlane<std::vector<double>> changes;
    for (std::vector<Track> const& frame : fill_frames(rig, std::move(drawn))) {
        std::vector<std::array<double, depth_count>> by_depth(frame.size());
        for (int index = 0; index < depth_count; ++index) {
            auto const images = rig.run(depos_of(rig, frame, depths[index]), index == 0 ? Noise::fresh : Noise::same);
            for (std::size_t track = 0; track < frame.size(); ++track) {
                by_depth[track][index] = bias_of(rig, frame[track], images);
                biases[frame[track].plane][index].push_back(by_depth[track][index]);
            }
        }
        for (std::size_t track = 0; track < frame.size(); ++track) {
            changes[frame[track].plane].push_back(slope_of(depths, by_depth[track]) * rig.greatest_depth());
        }
    }
    PerPlane<DepthFigures> figures;
    for (int plane = 0; plane < plane_count; ++plane) {
        figures[plane] = {depths, {}, mean_of(changes[plane])};
        std::ranges::transform(biases[plane], std::back_inserter(figures[plane].biases), mean_of);
    }
    return figures;
}

} // namespace wirespeed::validation
