#pragma once

#include "steps/lines/rules.hpp"
#include "steps/survey/arguments.hpp"

namespace wirespeed::gpu {

struct LinePass {
    SurveyedRows rows;
    Pitched cells; ///< with zeros up to the length of their transform
    Pitched spectra;
    Pitched peaks;     ///< a mask of the bins
    Offset thresholds; ///< for each bin, in the other buffer
};

DECLARE_KERNEL(take_quiet_cells, LinePass);
DECLARE_KERNEL(remove_lines, LinePass);

} // namespace wirespeed::gpu
