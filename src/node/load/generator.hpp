#pragma once

#include "node/load/scenario.hpp"

#include <functional>
#include <span>

namespace wirespeed::node {

/// How samples get from the queue to the system.
struct Feeding {
    int workers = 1;
    int batch = 1;               ///< the most samples that a worker takes at once
    double batch_timeout_ms = 0; ///< how long a sample may wait for its batch to fill, while more may come
};

/// Does some samples, which are numbered from 0 as they are issued. Several threads call it at once.
using Work = std::function<void(std::span<std::int64_t const> samples)>;

/// Loads the system. It ends early if `work` throws, or if a Server's backlog has grown past all hope.
LoadLog run_load(LoadRules const& rules, Feeding const& feeding, Work const& work);

/// The highest rate that `holds`, to within `ceiling` / 64, by bisection; nothing if none does.
std::optional<double> highest_rate(double ceiling, std::function<bool(double rate)> const& holds);

} // namespace wirespeed::node
