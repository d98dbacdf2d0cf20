#pragma once

#include "node/telemetry/readings.hpp"

namespace wirespeed::node {

/// Adds up a card's energy from its counter. Where that is absent, frozen or reset, it takes power times time.
class EnergyMeter {
  public:
    /// Counters step, and sensors watch, too coarsely for anything shorter.
    static constexpr double shortest_s = 1;

    /// \param step_s  the job's time since the sample before
    void add(double step_s, std::optional<double> counter_j, std::optional<double> power_w);

    /// Never zero or negative.
    Reading joules() const;

  private:
    std::optional<double> counter_j_;
    double elapsed_s_ = 0;
    double total_j_ = 0;
    double uncounted_j_ = 0; ///< from the power, since the counter last moved
    bool has_counted_ = false;
    bool was_reset_ = false;
};

} // namespace wirespeed::node
