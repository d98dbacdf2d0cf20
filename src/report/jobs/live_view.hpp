#pragma once

#include "node/monitor/latest.hpp"

namespace wirespeed::report {

/// A table of the GPUs as they are now, for a terminal.
std::string live_view(node::Snapshot const& now);

} // namespace wirespeed::report
