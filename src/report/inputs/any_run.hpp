#pragma once

#include "node/record/run.hpp"

namespace wirespeed::report {

/// Reads a record, a profile, a log of nvidia-smi or an export of Nsight Systems, told apart by their content.
/// The run has the file's name unless it has its own.
node::Run read_run(std::filesystem::path const& path);

} // namespace wirespeed::report
