#pragma once

#include "report/chart.hpp"
#include "report/heat_figure.hpp"
#include "workflows/inspection/survey.hpp"

/// The pictures of one plane, which some frame must have had.
namespace wirespeed::inspection {

report::Chart pedestal_chart(PlaneSurvey const& plane, std::string_view name);
report::Chart noise_chart(PlaneSurvey const& plane, std::string_view name);
report::Chart length_chart(PlaneSurvey const& plane, std::string_view name);
report::Chart spectrum_chart(PlaneSurvey const& plane, std::string_view name);
report::HeatFigure correlation_figure(PlaneSurvey const& plane, std::string_view name);

} // namespace wirespeed::inspection
