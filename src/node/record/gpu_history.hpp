#pragma once

#include "node/record/energy_meter.hpp"
#include "node/record/fit.hpp"
#include "node/record/sampling.hpp"
#include "node/record/series.hpp"
#include "node/telemetry/gpu.hpp"

namespace wirespeed::node {

/// What one GPU did during a job. Values that cannot be true are left out, and counted.
class GpuHistory {
  public:
    explicit GpuHistory(GpuInfo given, Sampling sampling = {}) : info(std::move(given)), sampling_(sampling) {}

    GpuInfo info;

    /// \param weight  in means; if not given, the time since the sample before
    void add(double time_s, Readings const& readings, std::optional<double> weight = {});

    Series const& operator[](Quantity quantity) const { return series_[quantity]; }
    int samples() const { return samples_; }

    /// Keeps the statistics, but too little for a chart.
    void thin();

    /// Empty if the quantity has values, or was never asked for.
    std::string why_missing(Quantity quantity) const { return series_[quantity].empty() ? reasons_[quantity] : ""; }
    void explain_missing(Quantity quantity, std::string const& reason);

    /// The job's own peak in MiB: exact if the driver told its processes apart, or else a labelled estimate. Being
    /// sampled, it may miss a short peak.
    Reading job_memory() const;

    /// The most that others held, in MiB.
    std::optional<double> neighbours_mib() const { return steady_others_mib_ ? steady_others_mib_ : used_before_mib_; }

    /// Whether others used it too, so that utilisation, power and temperature are not the job's alone.
    bool is_shared() const { return shared_since_s_.has_value(); }
    std::optional<double> shared_since_s() const { return shared_since_s_; }

    /// Whether it is known to have run next to no kernel, and to have held no job's memory.
    bool is_idle() const;

    std::optional<Fit> fit() const;
    Reading energy(double elapsed_s) const { return energy_.joules(elapsed_s); }

    /// The share of the samples, by weight, in which it lowered its clocks for this reason.
    double share_throttled(Throttle const& throttle) const;

    /// The same for those in which it was hot and well below its best clock, for logs that give no reasons.
    double share_hot_and_slow() const { return weight_ > 0 ? hot_and_slow_weight_ / weight_ : 0; }

    /// For how long there are no readings, between the first sample and the last.
    double gap_s() const { return gap_s_; }

    /// The time of its last reading, if the driver called it lost, or it gave none for the rest of the run.
    std::optional<double> lost_after_s(double elapsed_s) const;

    int impossible_values() const { return impossible_values_; }
    int clock_leaps() const { return clock_leaps_; }
    int unexplained_counter_steps() const { return energy_.unexplained_steps(); }

  private:
    bool is_possible(Quantity quantity, double value) const;
    void add_possible(double time_s, Readings const& readings, std::optional<double> weight);
    void watch_neighbours(double time_s, Readings const& readings);
    void watch_clocks(Readings const& readings, double weight);

    Sampling sampling_;
    PerQuantity<Series> series_;
    PerQuantity<std::string> reasons_;
    EnergyMeter energy_;
    int samples_ = 0;
    double latest_s_ = 0;
    std::optional<double> latest_answer_s_;
    bool is_called_lost_ = false;
    double gap_s_ = 0;
    int impossible_values_ = 0;
    int clock_leaps_ = 0;
    double weight_ = 0;
    std::array<double, throttles.size()> throttled_weights_{};
    double hot_and_slow_weight_ = 0;
    double best_clock_mhz_ = 0;
    std::optional<double> used_before_mib_;
    std::optional<double> steady_others_mib_;
    std::optional<double> shared_since_s_;
};

} // namespace wirespeed::node
