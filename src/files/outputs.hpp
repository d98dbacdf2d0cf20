#pragma once

#include <filesystem>
#include <vector>

namespace wirespeed {

/// One frame file to write, and those whose frames go into it.
struct OutputPlan {
    std::filesystem::path path;
    std::vector<std::filesystem::path> inputs;
};

/// Refuses to write over a file that is read, or to write one twice. Empty paths are ignored.
void check_distinct(std::vector<std::filesystem::path> const& read, std::vector<std::filesystem::path> const& written);

/// That of an input's own output.
std::string output_name(std::filesystem::path const& input);

/// One output for all the inputs or, if `output` is a folder or ends in a slash, one for each under its own name.
/// Refuses a missing input, and what `check_distinct` does. No server is contacted, and URLs lose their credentials.
/// \param others  further files that the job will write
std::vector<OutputPlan> plan_outputs(std::vector<std::filesystem::path> const& inputs,
                                     std::filesystem::path const& output,
                                     std::vector<std::filesystem::path> const& others);

} // namespace wirespeed
