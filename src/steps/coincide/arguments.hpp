#pragma once

#include "runtime/gpu/kernels/arguments.hpp"

namespace wirespeed::gpu {

/// The driver is the plane before the target. Its cells are in the other buffer.
struct CoincidencePass {
    Offset starts;
    Offset partners;
    Pitched driver; ///< [word][row]
    Pitched third;  ///< likewise. Of these two, as many rows as fit a block's shared memory together,
    Pitched seen;
    int first_third; ///< from these rows of their planes
    int first_seen;
};

DECLARE_KERNEL(find_seen, CoincidencePass);

/// Turns the two other planes' masks round, so that a block finds a word of all rows side by side, and clears its own.
struct TurningPass {
    Pitched driver;
    Pitched third;
    CoincidencePass turned;
};

DECLARE_KERNEL(turn_masks, TurningPass);

/// The most rows of the driver that one block takes.
enum { driving_rows = 24 };

} // namespace wirespeed::gpu
