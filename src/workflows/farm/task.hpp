#pragma once

#include "node/child.hpp"

#include <functional>

namespace wirespeed {

/// One batch job's share of the work. It is stored as JSON, so that no file name passes through a shell or a batch
/// system.
struct FarmTask {
    std::vector<std::string> arguments; ///< of `process`
    std::vector<std::string> inputs;
    std::string output; ///< a folder
    int workflows = 1;
    bool is_shipped = false; ///< the batch system carries the output folder's new files back
};

void write_task(std::filesystem::path const& path, FarmTask const& task);
FarmTask read_task(std::filesystem::path const& path);

/// Runs its workflows side by side. One bad input does not keep the others from being done.
/// \param run  runs a program to its end; several threads call it
/// \return     the gravest status: a signal, then a failure, then bad input
node::ExitStatus do_task(FarmTask const& task, std::function<node::ExitStatus(node::Command const&)> const& run);

} // namespace wirespeed
