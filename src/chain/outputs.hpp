#pragma once

#include <filesystem>
#include <vector>

namespace wirespeed {

/// One frame file to write, and those whose frames go into it.
struct OutputPlan {
    std::filesystem::path path;
    std::vector<std::filesystem::path> inputs;

    std::filesystem::path provenance_path() const { return path.string() + ".json"; }
};

/// One output for all the inputs or, if `output` is a folder or ends in a slash, one for each under its own name.
/// Refuses a missing input, and anything that would write over an input or write one file twice.
/// \param others  further files that the job will write; empty paths are ignored
std::vector<OutputPlan> plan_outputs(std::vector<std::filesystem::path> const& inputs,
                                     std::filesystem::path const& output,
                                     std::vector<std::filesystem::path> const& others);

} // namespace wirespeed
