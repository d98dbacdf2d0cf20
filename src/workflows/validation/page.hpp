#pragma once

#include "report/chart.hpp"
#include "workflows/validation/figures.hpp"

namespace wirespeed::validation {

/// Bias, resolution and inefficiency against the angle.
std::vector<report::Chart> angle_charts(Figures const& figures);

std::string to_html(Figures const& figures);

} // namespace wirespeed::validation
