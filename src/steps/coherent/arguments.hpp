#pragma once

#include "steps/baseline/arguments.hpp"

namespace wirespeed::gpu {

/// The three tables are a BoardTable's, in the other buffer.
struct RemovalPass {
    CentredRows plane;
    Pitched boards;
    Offset board_of_row;
    Offset sorting;
    Offset quietest;
    Pitched common; ///< [board][recorded tick]
    Pitched strays; ///< a mask of the same: where signal is likely
    Offset slopes;  ///< for each row
    int comparisons;
    float protection_sigmas;
    float least_protection;
    float most_protection;
    int protection_ticks;
};

DECLARE_KERNEL(take_board_medians, RemovalPass);
DECLARE_KERNEL(protect_signal, RemovalPass);
DECLARE_KERNEL(fit_slopes, RemovalPass);
DECLARE_KERNEL(subtract_common, RemovalPass);

} // namespace wirespeed::gpu
