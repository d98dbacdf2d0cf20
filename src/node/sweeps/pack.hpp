#pragma once

#include "node/record/fit.hpp"
#include "node/telemetry/gpu.hpp"

#include <functional>
#include <stop_token>

namespace wirespeed::node {

/// Some copies of a job, run at once.
struct PackPoint {
    int copies = 0;       ///< on each GPU
    double elapsed_s = 0; ///< until the last had ended
    double jobs_per_s = 0;
    std::optional<double> frames_per_s;
    std::optional<double> gpu_memory_mib; ///< the copies' peak on the fullest card
    std::optional<double> gpu_room_mib;   ///< what the tightest card has for them
    std::optional<double> host_memory_mib;
    std::optional<double> utilization_percent; ///< means over the cards
    std::optional<double> power_w;
    std::optional<double> joules_per_job;
    std::optional<double> temperature_c; ///< the hottest
    std::vector<std::string> disturbances;
};

/// 1, 2, 3... copies on each of some GPUs.
struct PackSeries {
    std::vector<GpuInfo> gpus; ///< none if the copies share the node's cores alone
    std::vector<PackPoint> points;
    std::string ending; ///< why there are no more points

    /// The fewest copies that reach 95 % of the best throughput, among undisturbed points if there are any.
    PackPoint const& recommended() const;

    /// The least room that the recommended copies leave on a card, if all their peaks should coincide.
    std::optional<double> margin_mib() const;

    /// Amdahl's: the share of a job during which it keeps the others waiting. Above 1, sharing costs more than
    /// queueing.
    std::optional<double> serial_share() const;

    /// The most that one copy has been seen to take.
    std::optional<double> each_takes(std::optional<double> PackPoint::*memory) const;
};

struct PackSettings {
    std::vector<std::string> command; ///< "{copy}" in a word becomes the copy's number
    std::vector<int> gpu_counts;      ///< a series for each; if empty, one with all the job's GPUs
    int most_copies = 8;
    std::optional<int> cores;                 ///< each copy's OMP_NUM_THREADS; if not given, an equal share
    double spare_memory = usual_spare_memory; ///< the share of the room that no point may count on
    bool warms_up = true;                     ///< with a run that is not counted, which fills the caches
    bool measures_cpu = false;                ///< the job once more, on one core with no GPU in sight
    std::optional<double> cpu_s;              ///< or that time, if it is known
    std::stop_token stop;                     ///< sends SIGTERM to the copies
    std::function<void(std::size_t gpus, PackPoint const&)> on_point;
};

struct PackResult {
    std::string command;
    std::vector<PackSeries> series;
    std::optional<double> cpu_s;
};

PackResult pack(PackSettings const& settings);

/// The least-squares s in time = first time × (1 + s × (n − 1)).
/// \param times  pairs of n and the time for n jobs at once; the first has the least n
std::optional<double> fit_serial_share(std::span<std::pair<double, double> const> times);

} // namespace wirespeed::node
