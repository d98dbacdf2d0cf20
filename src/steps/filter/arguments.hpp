#pragma once

#include "runtime/gpu/kernels/arguments.hpp"

namespace wirespeed::gpu {

struct FilterPass {
    Pitched padded;     ///< spectra in time, with the groups' padding rows; a column for each of the plan's bins
    Offset padded_rows; ///< these two are in the other buffer
    Offset filter;
    Pitched target;
    int slices; ///< for folding: the length of the signal that it gives
};

DECLARE_KERNEL(apply_filter, FilterPass);
DECLARE_KERNEL(apply_filter_and_fold, FilterPass);

struct TruncationPass {
    Pitched spectra;
    int length;
    float scale;
};

DECLARE_KERNEL(truncate_spectra, TruncationPass);

struct MaximumPass {
    Pitched waveforms;
    Pitched slices;
};

DECLARE_KERNEL(take_maxima, MaximumPass);

} // namespace wirespeed::gpu
