#pragma once

#include "steps/baseline/arguments.hpp"
#include "steps/survey/rules.hpp"

namespace wirespeed::gpu {

/// The anode's rows, with what a survey has found.
struct SurveyedRows {
    CentredRows anode;
    Pitched segments;
    Offset noise;   ///< an AdcNoise for each row,
    Offset typical; ///< and for each plane
};

struct SurveyPass {
    SurveyedRows rows;
    Pitched candidates; ///< [scale][row]
    int knows_noise;
    int is_repeat;
};

DECLARE_KERNEL(survey_rows, SurveyPass);
DECLARE_KERNEL(find_typical_noise, SurveyPass);

} // namespace wirespeed::gpu
