#pragma once

#include "backend/conditioning_rules.hpp"

namespace wirespeed {

/// What a back end finds out about one row of one frame.
struct RowReport {
    float threshold; ///< electrons per tick, for the tight mask
    int status;      ///< a rules::RowStatus; unless it is live, the row has counted as silent
};

} // namespace wirespeed
