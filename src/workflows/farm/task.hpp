#pragma once

#include "workflows/farm/recipe.hpp"

namespace wirespeed {

/// One batch job's share of the work. It is stored as JSON, so that no file name passes through a shell or a batch
/// system.
struct FarmTask {
    Recipe recipe;
    std::vector<std::string> arguments; ///< of `process`
    std::vector<std::string> inputs;
    std::string output; ///< a folder
    std::string folder; ///< in which a command runs
    int workflows = 1;
    int threads = 0;         ///< for each workflow of a command
    bool is_shipped = false; ///< the batch system carries the output folder's new files back
};

void write_task(std::filesystem::path const& path, FarmTask const& task);
FarmTask read_task(std::filesystem::path const& path);

} // namespace wirespeed
