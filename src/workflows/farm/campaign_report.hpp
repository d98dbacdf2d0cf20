#pragma once

#include "workflows/farm/status.hpp"
#include "workflows/report.hpp"

namespace wirespeed {

/// What needs action, and then what the jobs' records show.
/// \param page  where to write it; optional
Report report_on_campaign(Ledger const& ledger, CampaignStatus const& campaign, std::filesystem::path const& page);

} // namespace wirespeed
