#pragma once

#include "workflows/farm/submit.hpp"

namespace wirespeed {

/// What each job should ask for. Without a record it warns, and takes amounts that suit a ProtoDUNE anode.
/// \param input_mib  of the job that has the most
/// \param kit_mib    of what is shipped besides; absent if nothing is
node::Requests requests_for(SubmitJob const& job, double input_mib, std::optional<double> kit_mib);

} // namespace wirespeed
