#pragma once

#include "node/load/verdict.hpp"
#include "node/telemetry/readings.hpp"
#include "workflows/sizing/loaded_chain.hpp"

namespace wirespeed {

/// What `bench`, `tune` and `power` load the chain with.
struct BenchJob {
    Options options;
    std::filesystem::path input; ///< if empty, frames are simulated
    ReadOptions read;
    node::Feeding feeding{.workers = 0};

    node::Scenario scenario = node::Scenario::offline;
    bool is_official = false;
    std::optional<double> duration_s;
    std::optional<double> max_duration_s;
    std::optional<std::int64_t> queries;
    std::optional<double> rate; ///< if not given: Offline measures it, and Server searches for the highest
    std::optional<double> latency_bound_ms;
    std::uint64_t seed = 1;

    /// Called after each run of a search.
    std::function<void(double rate, bool holds)> on_step;

    /// With the defaults filled in, but for the rate.
    node::LoadRules rules_on(Device const& device) const;
};

struct BenchResult {
    node::LoadRules rules;
    node::Feeding feeding;
    node::LoadLog log;
    node::LoadVerdict verdict;
    std::optional<double> highest_rate; ///< of a search
    std::string device;
    std::string product;
    double real_time_factor = 0;
    node::Reading joules_per_frame;
    std::vector<std::string> disturbances;
};

BenchResult run_bench(BenchJob const& job);

} // namespace wirespeed
