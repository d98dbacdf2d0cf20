#pragma once

#include "node/farm/batch_system.hpp"
#include "workflows/farm/submit_job.hpp"

namespace wirespeed {

/// The inputs of the job that has the most.
struct JobLoad {
    int files = 0;
    double mib = 0;
    int unsized_files = 0; ///< at URLs whose servers have not told their sizes
    bool has_urls = false;
};

/// What each job should ask for. Without a record it warns, and takes amounts that suit a ProtoDUNE anode.
/// \param kit_mib  of what is shipped besides the inputs; absent if nothing is
node::Requests requests_for(SubmitJob const& job, JobLoad const& load, std::optional<double> kit_mib);

} // namespace wirespeed
