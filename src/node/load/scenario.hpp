#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace wirespeed::node {

/// The ways of loading a system that MLPerf Inference defines. A query holds samples; for us a sample is a frame.
enum class Scenario {
    offline,       ///< one query holds everything
    server,        ///< queries of one sample arrive at random, whatever the backlog
    single_stream, ///< a query of one sample, when the last has ended
    multi_stream,  ///< the same, of eight samples
};

std::map<std::string, Scenario> const& scenario_names();
std::string const& name_of(Scenario scenario);

inline constexpr double official_duration_s = 600;
inline constexpr std::int64_t official_offline_samples = 24'576;
inline constexpr int multi_stream_samples = 8;

/// The share of the queries that the scenario's latency must hold for.
constexpr double percentile_of(Scenario scenario)
{
    return scenario == Scenario::single_stream ? 0.90 : 0.99;
}

struct LoadRules {
    Scenario scenario = Scenario::offline;
    double min_duration_s = 5;
    std::optional<double> max_duration_s; ///< no sample is begun after this
    std::int64_t min_offline_samples = 1;
    std::optional<std::int64_t>
        queries;                ///< exactly this many; in Offline, samples. If not given, as many as the rules need
    double rate = 0;            ///< samples a second: Server's arrivals, or what Offline expects
    double latency_bound_s = 0; ///< Server's
    std::uint64_t seed = 1;
};

/// What happened in a run. Latencies count from the time at which a query was scheduled.
struct LoadLog {
    std::vector<double> latencies_s; ///< of the queries that ended; in Offline, of the samples
    std::int64_t samples = 0;        ///< that ended
    std::int64_t unfinished = 0;     ///< samples that were issued and did not
    double last_issue_s = 0;
    double elapsed_s = 0;
    bool was_capped = false;
    std::string failure; ///< of a worker

    double samples_per_s() const { return elapsed_s > 0 ? static_cast<double>(samples) / elapsed_s : 0; }
};

} // namespace wirespeed::node
