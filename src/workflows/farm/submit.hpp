#pragma once

#include "engine/processor.hpp"
#include "files/file_job.hpp"
#include "node/farm/batch_system.hpp"
#include "workflows/report.hpp"

namespace wirespeed {

/// Frame files, spread over a batch system. docs/farms.md describes the folder that it makes.
struct SubmitJob {
    std::string system; ///< one of `node::batch_systems`
    Options options;    ///< "auto" means a GPU: a job never falls back to the CPU
    FileJob files;      ///< `output` is a folder

    int workflows = 1; ///< processes in each job, which share its GPU
    std::optional<int> files_per_job;
    bool is_shared = false; ///< the nodes see our files and our program, so nothing is shipped
    int retries = 3;
    std::vector<std::string> directives;
    std::vector<std::string> environment; ///< "NAME=VALUE"

    std::filesystem::path record;     ///< of one workflow, from which the requests are worked out
    std::optional<int> cores_per_gpu; ///< as tuned
    /// These four replace what is worked out.
    std::optional<int> cpus;
    std::optional<int> gpus;
    std::optional<std::size_t> memory_bytes;
    std::optional<int> minutes;

    bool is_dry_run = false;
};

struct Submission {
    int done = 0;   ///< inputs that have their results already
    int queued = 0; ///< that earlier jobs are still to do
    int submitted = 0;
    std::optional<node::JobArray> array; ///< absent if there was nothing to submit
    std::string id;                      ///< empty in a dry run
    std::vector<std::string> command;    ///< that submits it, in the results' folder
};

Submission submit(SubmitJob const& given);

struct FarmProgress {
    int done = 0;
    int total = 0;
};

struct FarmOutcome {
    std::vector<std::string> missing; ///< inputs without a result, each with where to look
    std::optional<Report> report;     ///< of all the jobs' records
};

/// Follows the folder's jobs until none is left that could run.
FarmOutcome wait_for(SubmitJob const& job, std::function<void(FarmProgress const&)> const& on_progress);

} // namespace wirespeed
