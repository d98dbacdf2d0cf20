#pragma once

#include "node/telemetry/readings.hpp"

#include <limits>

namespace wirespeed::node {

/// Adds up a card's energy from its counter. Where that is absent, frozen or reset, or moves by what the power cannot
/// explain, it takes power times time.
class EnergyMeter {
  public:
    /// Counters step, and sensors watch, too coarsely for anything shorter.
    static constexpr double shortest_s = 1;

    /// \param step_s  since the sample before
    /// \param is_gap  whether that is too long for the power to tell what happened meanwhile
    void add(double step_s, bool is_gap, Readings const& readings);

    /// Never zero or negative, and absent unless the readings cover nearly all of `elapsed_s`.
    Reading joules(double elapsed_s) const;

    int unexplained_steps() const { return unexplained_steps_; }

  private:
    /// The time since the counter last moved.
    struct Stretch {
        double seconds = 0;
        double powered_s = 0; ///< for which the power is known
        double powered_j = 0;
        double least_w = std::numeric_limits<double>::infinity();
        double most_w = 0;
        double longest_step_s = 0;

        /// Whether the samples are close enough to have seen every level of the power.
        bool is_watched() const { return longest_step_s <= 2 && powered_s >= 0.9 * seconds && most_w > 0; }
    };

    bool explains(double counted_j) const;
    void close_stretch(std::optional<double> counted_j);

    Stretch stretch_;
    std::optional<double> counter_j_;
    std::optional<double> limit_w_;
    std::optional<double> power_w_; ///< the last reading, for one sample that lacks it
    double covered_s_ = 0;
    double total_j_ = 0;
    double watched_counted_j_ = 0; ///< these two are of the same stretches
    double watched_powered_j_ = 0;
    double watched_s_ = 0;
    bool has_counted_ = false;
    bool was_reset_ = false;
    int unexplained_steps_ = 0;
};

} // namespace wirespeed::node
