#pragma once

#include "engine/processor.hpp"
#include "files/file_job.hpp"
#include "workflows/farm/recipe.hpp"

namespace wirespeed {

/// Files, spread over a batch system. docs/farms.md describes the folder that it makes.
struct SubmitJob {
    std::string system;  ///< one of `node::batch_systems`
    Options options;     ///< "auto" means a GPU: a job never falls back to the CPU
    FileJob files;       ///< `output` is a folder
    std::string copy_to; ///< as a Recipe has it

    /// Another program, to run on each input in place of our chain; with {input}, {url} and {output}.
    std::vector<std::string> command;
    std::string result_pattern; ///< as a Recipe has it
    std::vector<std::filesystem::path> shipped_files;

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

/// With its defaults filled in and its paths absolute. Refuses what could not be passed to a job.
SubmitJob checked(SubmitJob job);

/// Refuses inputs whose results would have one name, or replace an input.
void check_results_apart(SubmitJob const& job, Recipe const& recipe);

} // namespace wirespeed
