#pragma once

#include "steps/baseline/arguments.hpp"
#include "steps/survey/rules.hpp"

namespace wirespeed::gpu {

/// The anode's rows, with what a survey has found.
struct SurveyedRows {
    CentredRows anode;
    Pitched segments;
    Pitched cells;  ///< with room for one more, if a row ends within it
    Offset noise;   ///< an AdcNoise for each row,
    Offset typical; ///< and for each plane
};

struct SurveyPass {
    SurveyedRows rows;
    Pitched candidates; ///< [scale][row]
    int first_rows[4];  ///< of each plane, and the end // NOLINT(modernize-avoid-c-arrays)
    int knows_noise;
    int is_repeat;
};

DECLARE_KERNEL(survey_rows, SurveyPass);
DECLARE_KERNEL(find_typical_noise, SurveyPass);
DECLARE_KERNEL(take_cells, SurveyedRows);

} // namespace wirespeed::gpu
