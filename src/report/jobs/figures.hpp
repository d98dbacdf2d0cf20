#pragma once

#include "node/record/run.hpp"
#include "report/json.hpp"

namespace wirespeed::report {

/// How many of a run's stages a report gives.
inline constexpr std::size_t listed_stages = 20;

/// All the figures of a report. docs/monitoring.md lists the keys.
Json figures_of(std::span<node::Run const> runs);

/// A few lines for a terminal.
std::string summary_of(node::Run const& run);

/// Joules, and the monitor's own share of a core in percent.
std::optional<double> energy_per_frame(node::Run const& run);
std::optional<double> monitor_overhead(node::Run const& run);

} // namespace wirespeed::report
