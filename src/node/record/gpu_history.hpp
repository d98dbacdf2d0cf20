#pragma once

#include "node/record/energy_meter.hpp"
#include "node/record/series.hpp"
#include "node/telemetry/gpu.hpp"

namespace wirespeed::node {

/// How many of a job one GPU has room for.
struct Fit {
    int jobs;
    double job_mib;
    double room_mib; ///< the card's, less the driver's reserve and what others hold

    double margin_mib() const { return room_mib - jobs * job_mib; }
};

/// What one GPU did during a job.
class GpuHistory {
  public:
    explicit GpuHistory(GpuInfo given) : info(std::move(given)) {}

    GpuInfo info;

    /// \param weight  in means; if not given, the time since the sample before
    void add(double time_s, Readings const& readings, std::optional<double> weight = {});

    Series const& operator[](Quantity quantity) const { return series_[quantity]; }

    /// Empty if the quantity has values, or was never asked for.
    std::string why_missing(Quantity quantity) const { return series_[quantity].empty() ? reasons_[quantity] : ""; }
    void explain_missing(Quantity quantity, std::string reason) { reasons_[quantity] = std::move(reason); }

    /// The job's own peak in MiB: exact if the driver told its processes apart, or else a labelled estimate. Being
    /// sampled, it may miss a short peak.
    Reading job_memory() const;

    /// The most that others held, in MiB.
    std::optional<double> neighbours_mib() const { return steady_others_mib_ ? steady_others_mib_ : used_before_mib_; }

    /// Whether others used it too, so that utilisation, power and temperature are not the job's alone.
    bool is_shared() const { return shared_since_s_.has_value(); }
    std::optional<double> shared_since_s() const { return shared_since_s_; }

    std::optional<Fit> fit() const;
    Reading energy() const { return energy_.joules(); }

    /// The share of the samples, by weight, in which it lowered its clocks for this reason.
    double share_throttled(Throttle const& throttle) const;

    /// For how long the driver did not answer.
    double gap_s() const { return gap_s_; }

  private:
    void watch_neighbours(double time_s, Readings const& readings);

    PerQuantity<Series> series_;
    PerQuantity<std::string> reasons_;
    EnergyMeter energy_;
    double latest_s_ = 0;
    double gap_s_ = 0;
    double weight_ = 0;
    std::array<double, throttles.size()> throttled_weights_{};
    std::optional<double> used_before_mib_;
    std::optional<double> steady_others_mib_;
    std::optional<double> shared_since_s_;
};

} // namespace wirespeed::node
