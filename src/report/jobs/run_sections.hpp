#pragma once

#include "node/record/run.hpp"
#include "report/page.hpp"

namespace wirespeed::report {

/// Beyond so many runs, a page has room only for the first ones' charts.
inline constexpr std::size_t most_drawn_runs = 20;

/// Adds all that a report says of some runs, the verdict first.
void add_runs(Page& page, std::span<node::Run const> runs);

} // namespace wirespeed::report
