#pragma once

#include "node/record/run.hpp"
#include "report/page.hpp"

namespace wirespeed::report {

/// Adds all that a report says of some runs, the verdict first.
void add_runs(Page& page, std::span<node::Run const> runs);

} // namespace wirespeed::report
