#pragma once

#include "workflows/farm/launcher.hpp"
#include "workflows/farm/task.hpp"

namespace wirespeed {

/// Runs a task's command on one input, and writes the provenance of its result, as `process` does for its own.
Ending run_other_program(FarmTask const& task, std::string const& input, Launcher const& launcher);

} // namespace wirespeed
