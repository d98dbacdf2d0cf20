#pragma once

#include "node/sweeps/power_sweep.hpp"
#include "workflows/sizing/bench.hpp"

namespace wirespeed {

struct PowerJob {
    std::string gpu = "0";        ///< its number among the job's, or its UUID
    std::vector<double> limits_w; ///< if empty, the card's whole range
    bool applies = false;         ///< without it, the sweep is refused with what it would do

    std::vector<std::string> command; ///< the load, whose throughput is runs a second; if empty, the chain in Offline
    BenchJob bench;

    std::stop_token stop;
    std::function<void(node::PowerPoint const&)> on_point;
};

struct PowerSweepResult {
    node::GpuInfo gpu;
    std::vector<node::PowerPoint> points;
};

PowerSweepResult sweep_power(PowerJob const& job);

} // namespace wirespeed
