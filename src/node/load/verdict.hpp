#pragma once

#include "node/load/scenario.hpp"

namespace wirespeed::node {

/// The fewest queries among which `late` late ones still show, with 99 % confidence, that a share `percentile` of all
/// queries are in time. This is MLPerf's early stopping.
std::int64_t queries_needed(std::int64_t late, double percentile);

struct UnmetRule {
    std::string rule; ///< "failure", "cap", "duration", "count", "early_stopping" or "latency_bound"
    std::string problem;
    std::string remedy;
};

struct LoadVerdict {
    std::vector<UnmetRule> unmet;
    std::vector<double> sorted_latencies_s;
    /// In the stream scenarios: a latency that their percentile is below, with 99 % confidence.
    std::optional<double> estimate_s;

    bool is_valid() const { return unmet.empty(); }
    bool lacks(std::string_view rule) const;

    /// As LoadGen takes it: the latency at that share of the sorted list, with no interpolation.
    std::optional<double> latency_s(double percentile) const;
};

LoadVerdict judge(LoadRules const& rules, LoadLog const& log);

} // namespace wirespeed::node
