#pragma once

#include "workflows/farm/kit.hpp"
#include "workflows/farm/ledger.hpp"

namespace wirespeed {

/// Writes all that an entry's jobs need into its folder: data, tasks, script and submit file.
node::JobArray write_array(SubmitJob const& job, JobData const& data, LedgerEntry const& entry);

} // namespace wirespeed
