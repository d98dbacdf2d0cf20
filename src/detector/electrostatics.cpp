#include "detector/electrostatics.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

namespace wirespeed {
namespace {

/// The real part is the distance from the mesh; the imaginary part runs across the wires, one of which is at 0.
using Position = std::complex<double>;

constexpr double period = 100; // ns

/// The drift speed in liquid argon, up to a factor, from the fit of Li et al., NIM A 816 (2016) 160.
double relative_speed(double volts_per_mm)
{
    double const e = volts_per_mm / 100; // kV/cm
    return e * (551.6 + 7158.3 * e + 4440.43 * std::pow(e, 1.5) + 4.29 * std::pow(e, 2.5)) /
           (1 + 7158.3 / 551.6 * e + 43.63 * e * e + 0.2053 * e * e * e);
}

/// The field that moves electrons: endless rows of line charges, their images in the mesh, and a uniform part.
class DriftField {
  public:
    explicit DriftField(WireStack const& stack) : stack_(stack), wavenumber_(std::numbers::pi / stack.pitch)
    {
        auto const count = std::ssize(stack.grids);
        Eigen::MatrixXd potentials(count, count);
        Eigen::VectorXd wanted(count);
        for (int at = 0; at < count; ++at) {
            Position const surface(stack.grids[at].distance, stack.wire_radius);
            for (int source = 0; source < count; ++source) {
                double const distance = stack.grids[source].distance;
                potentials(at, source) = std::log(std::abs(std::sinh(wavenumber_ * (surface + distance)) /
                                                           std::sinh(wavenumber_ * (surface - distance))));
            }
            wanted(at) = stack.grids[at].bias + stack.drift_field * surface.real();
        }
        charges_ = potentials.ldlt().solve(wanted);
    }

    /// Of an electron, in mm per ns.
    Position velocity(Position at) const
    {
        Position derivative = -stack_.drift_field; // of the complex potential
        for (int grid = 0; grid < charges_.size(); ++grid) {
            double const distance = stack_.grids[grid].distance;
            derivative +=
                charges_(grid) * wavenumber_ *
                (1.0 / std::tanh(wavenumber_ * (at + distance)) - 1.0 / std::tanh(wavenumber_ * (at - distance)));
        }
        double const strength = std::abs(derivative);
        return std::conj(derivative) / strength * stack_.speed * relative_speed(strength) /
               relative_speed(stack_.drift_field);
    }

  private:
    WireStack const& stack_;
    double wavenumber_;
    Eigen::VectorXd charges_;
};

/// Where an electron is after each period, until it lands on a collection wire.
std::vector<Position> drift(WireStack const& stack, DriftField const& field, double across)
{
    constexpr int steps_per_period = 20;
    constexpr double step = period / steps_per_period;
    double const collection = stack.grids.back().distance;
    std::vector<Position> path = {{collection + stack.origin, across}};
    for (Position at = path.back(); static_cast<double>(path.size()) * period < 2 * stack.origin / stack.speed;) {
        for (int count = 0; count < steps_per_period; ++count) {
            at += step * field.velocity(at + step / 2 * field.velocity(at));
            if (Position const radial = at - collection;
                std::abs(radial) < stack.wire_radius + 4 * step * stack.speed) {
                path.push_back(collection + stack.wire_radius * radial / std::abs(radial));
                return path;
            }
        }
        path.push_back(at);
    }
    refuse("with these biases, not every electron reaches the collection plane");
}

/// The potential with one wire at 1 and all else grounded, from a line charge on each of a finite number of wires.
class WeightingFields {
  public:
    explicit WeightingFields(WireStack const& stack) : stack_(stack), half_(2 * stack.reach + 5)
    {
        int const grids = static_cast<int>(stack.grids.size());
        int const wires = grids * (2 * half_ + 1);
        Eigen::MatrixXd potentials(wires, wires);
        for (int wire = 0; wire < wires; ++wire) {
            potentials.col(wire) = unit_potentials(centre(wire - grids * half_), half_);
        }
        Eigen::MatrixXd wanted = Eigen::MatrixXd::Zero(wires, plane_count);
        wanted.middleRows(grids * (half_ + 1) - plane_count, plane_count).setIdentity();
        charges_ = potentials.ldlt().solve(wanted);
    }

    /// As (plane, reach + k): that of the plane's wire 0, at `at` moved across by k pitches.
    Eigen::MatrixXd around(Position at) const
    {
        Eigen::VectorXd const unit = unit_potentials(at, half_ + stack_.reach);
        Eigen::MatrixXd result(plane_count, 2 * stack_.reach + 1);
        for (int column = 0; column < result.cols(); ++column) {
            auto const first = std::ssize(stack_.grids) * (2 * stack_.reach - column);
            result.col(column) = charges_.transpose() * unit.segment(first, charges_.rows());
        }
        return result;
    }

  private:
    /// Wires are numbered through the grids first, from the first grid's wire 0.
    Position centre(int wire) const
    {
        int const grids = static_cast<int>(stack_.grids.size());
        int const grid = (wire % grids + grids) % grids;
        int const across = (wire - grid) / grids;
        return {stack_.grids[grid].distance, across * stack_.pitch};
    }

    /// At `at`, of a unit charge with its image, on each wire within `half` pitches of wire 0.
    Eigen::VectorXd unit_potentials(Position at, int half) const
    {
        int const grids = static_cast<int>(stack_.grids.size());
        Eigen::VectorXd potentials(grids * (2 * half + 1));
        for (int index = 0; index < potentials.size(); ++index) {
            Position const wire = centre(index - grids * half);
            double const near = std::max(std::norm(at - wire), square(stack_.wire_radius));
            potentials(index) = std::log(std::norm(at + std::conj(wire)) / near) / 2;
        }
        return potentials;
    }

    WireStack const& stack_;
    int half_;
    Eigen::MatrixXd charges_; ///< (wire, plane)
};

} // namespace

FieldResponse compute_field_response(WireStack const& stack)
{
    DriftField const field(stack);
    WeightingFields const weighting(stack);
    int const samples = round_up(static_cast<int>(1.5 * stack.origin / stack.speed / period), 50);
    FieldResponse response{.period = period, .origin = stack.origin, .speed = stack.speed};

    for (int tenths = -5; tenths <= 0; ++tenths) {
        // Just off the lines of symmetry, on which an electron would stall.
        std::vector<Position> path = drift(stack, field, std::clamp(tenths / 10.0, -0.49, -0.01) * stack.pitch);
        path.resize(std::min<std::size_t>(path.size(), samples));
        std::vector<Eigen::MatrixXd> potentials(path.size());
        std::ranges::transform(path, potentials.begin(), [&](Position at) { return weighting.around(at); });

        for (int plane = 0; plane < plane_count; ++plane) {
            for (int column = 0; column <= 2 * stack.reach; ++column) {
                PathResponse& added = response.planes[plane].paths.emplace_back(
                    PathResponse{(column - stack.reach + tenths / 10.0) * stack.pitch, std::vector<double>(samples)});
                for (std::size_t sample = 1; sample < path.size(); ++sample) {
                    added.current[sample] =
                        (potentials[sample - 1](plane, column) - potentials[sample](plane, column)) / period;
                }
            }
        }
    }
    for (PlaneResponse& plane : response.planes) {
        plane.pitch = stack.pitch;
        std::ranges::sort(plane.paths, {}, &PathResponse::pitch_position);
    }
    return response;
}

} // namespace wirespeed
