#pragma once

#include "node/record/run.hpp"
#include "node/sqlite.hpp"

namespace wirespeed::report {

/// Each gives nothing if its input is of another kind. Errors give the cause without the file's name.

/// The output of `nvidia-smi --query-gpu=... --format=csv`, `dmon` or `pmon`.
std::optional<node::Run> read_smi_log(std::string_view given);

/// Chrome's trace-event JSON: our own profiles, and PyTorch's.
std::optional<node::Run> read_trace(std::string_view text);

/// The output of `nsys export --type sqlite`.
std::optional<node::Run> read_nsight_export(node::Database const& database);

} // namespace wirespeed::report
