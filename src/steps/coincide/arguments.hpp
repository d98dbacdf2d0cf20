#pragma once

#include "runtime/gpu/kernels/arguments.hpp"

namespace wirespeed::gpu {

/// The driver is the plane before the target. Its cells are in the other buffer.
struct CoincidencePass {
    Offset starts;
    Offset partners;
    Pitched driver;
    Pitched third; ///< of these two, as many rows as fit a block's shared memory together,
    Pitched seen;
    int first_third; ///< from these rows of their planes
    int first_seen;
};

DECLARE_KERNEL(find_seen, CoincidencePass);

/// The most rows of the driver that one block takes.
enum { driving_rows = 32 };

} // namespace wirespeed::gpu
