#pragma once

#include "workflows/inspect.hpp"
#include "workflows/inspection/conclusions.hpp"

namespace wirespeed::inspection {

/// \param description  the Jsonnet that was written to `job.description`
std::string page_html(InspectJob const& job, Survey const& survey, Conclusions const& found,
                      std::string const& description);

} // namespace wirespeed::inspection
