#pragma once

#include "runtime/gpu/kernels/arguments.hpp"

namespace wirespeed::gpu {

/// One pass of a transform in shared memory. Its places and counts include the gaps.
struct FftPass {
    int radix;
    int span;        ///< from one point of a butterfly to the next
    int pitch;       ///< from one group of `span` butterflies to the next
    int butterflies; ///< in one transform
    int first_twiddle;
    float inverse_span;
};

enum { most_passes = 9 }; ///< no length up to 2^15 needs more

/// A BlockFft, with its tables in the other buffer.
struct PlacedFft {
    FftPass passes[most_passes]; // NOLINT(modernize-avoid-c-arrays)
    Offset twiddles;             ///< exp(-pi i k / length) for k up to `length`, and then the passes'
    Offset places;               ///< of each frequency up to `length`
    int pass_count;
    int length;
    int gap_shift; ///< point n lies at n + (n >> gap_shift)
    int pitch;     ///< from one transform of a batch to the next
};

} // namespace wirespeed::gpu
