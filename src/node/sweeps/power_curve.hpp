#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace wirespeed::node {

/// One card's throughput under one power limit.
struct PowerPoint {
    double limit_w;
    double throughput;
    std::optional<double> draw_w;
    std::string flaw; ///< why the fit leaves it out; empty if it is sound
};

/// Gives a flaw to each point at which the card drew more than its limit or, if the draw is not known, was clearly
/// faster than at higher limits.
void mark_ignored_limits(std::span<PowerPoint> points);

/// Cards that share a budget.
struct PowerSplit {
    int cards; ///< that work; the others idle
    double limit_w;
    double throughput; ///< of them all
};

/// A rising curve through the sound points. It holds from the lowest of their limits to the highest.
class PowerCurve {
  public:
    /// Refuses fewer than three different limits.
    explicit PowerCurve(std::span<PowerPoint const> points);

    double least_w() const { return knots_.front().limit_w; }
    double most_w() const { return knots_.back().limit_w; }

    double throughput_at(double limit_w) const;

    /// The limit itself where the draw was not measured.
    double draw_at(double limit_w) const;

    /// "105.2 × min(x, 1), with x = (watts − 61.3) / 120.8".
    std::string formula() const;

    /// The root of the mean square, over the highest throughput.
    double residual() const { return residual_; }

    /// The lowest limit that keeps `share` of the throughput at the highest.
    double sweet_spot_w(double share) const;

    /// The limit with the most throughput for each watt drawn.
    double most_efficient_w() const;

    /// The best use of `watts` by up to `cards`, each allowed its whole limit; nothing if not even one can run.
    /// \param idle_w  what a card that does not work still takes
    std::optional<PowerSplit> split(double watts, int cards, double idle_w) const;

  private:
    /// height × shape((watts − offset) / width)
    struct Fit {
        std::size_t shape;
        double height;
        double offset;
        double width;
        double squares;
    };

    Fit fit(std::size_t shape) const;
    Fit fit_height(std::size_t shape, double offset, double width) const;
    double residual_of_curve() const;
    std::vector<double> whole_watts() const;

    std::vector<PowerPoint> sound_;
    std::vector<PowerPoint> knots_; ///< one for each limit, ascending, and never falling in throughput
    std::optional<Fit> fit_;
    double residual_ = 0;
};

} // namespace wirespeed::node
