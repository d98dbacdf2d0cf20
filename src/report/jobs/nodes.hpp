#pragma once

#include "report/jobs/findings.hpp"

namespace wirespeed::report {

/// What one node made of its share of many runs.
struct NodeTally {
    std::string name;
    int runs = 0;
    int failures = 0;
    std::optional<double> speed; ///< of its median run, over that of the other nodes' runs

    bool is_slow() const { return speed.value_or(1) < 2.0 / 3; }
};

/// The most failures first, and then the slowest.
std::vector<NodeTally> tally_nodes(std::span<node::Run const> runs);

/// Nodes that fail, or are slow, beyond what the others do.
std::vector<Finding> node_findings(std::span<node::Run const> runs);

} // namespace wirespeed::report
