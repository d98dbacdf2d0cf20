#pragma once

#include "files/file_job.hpp"
#include "workflows/sizing/bench.hpp"
#include "workflows/sizing/tuned.hpp"

namespace wirespeed {

struct TuneJob {
    BenchJob bench;        ///< its settings are where the search starts, and `duration_s` is that of a trial
    double budget_s = 120; ///< no trial is begun that would not end within it

    /// If it has inputs, the chain is tuned from file to file instead. `output` is a folder for scratch files.
    FileJob files;

    std::function<void(node::Trial const&)> on_trial;
};

struct TuneResult {
    Tuned tuned;
    std::string figure; ///< what was made best, with its unit: "frames_per_second", "latency_p90_ms"
    double before = 0;
    double after = 0;
    node::SearchResult search;
    std::vector<std::pair<int, double>> frames_per_s_by_cores; ///< from file to file, for each device
};

TuneResult tune(TuneJob const& job);

} // namespace wirespeed
