#pragma once

#include "steps/baseline/rules.hpp"
#include "steps/mask/arguments.hpp"

namespace wirespeed::gpu {

struct BaselinePass {
    Offset header;
    Offset source_rows; ///< of the plane's rows
    Pitched reordered;  ///< if it has no rows, the samples are read where the header says
    RowMasks masks;
    Pitched centred;
    Offset row_of_padded; ///< in the other buffer
    int length;           ///< of a row with the zeros after it
};

DECLARE_KERNEL(centre_shorts, BaselinePass);
DECLARE_KERNEL(centre_floats, BaselinePass);

/// The anode's rows, less their baselines.
struct CentredRows {
    Pitched padded;
    RowMasks masks;
    Offset facts; ///< in the other buffer
    int rows;
};

} // namespace wirespeed::gpu
