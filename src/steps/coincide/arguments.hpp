#pragma once

#include "runtime/gpu/kernels/arguments.hpp"

namespace wirespeed::gpu {

/// The driver is the plane before the target. Its cells are in the other buffer.
struct CoincidencePass {
    Offset starts;
    Offset partners;
    Pitched driver;
    Pitched third;
    Pitched seen;
};

DECLARE_KERNEL(find_seen, CoincidencePass);

/// The words of a mask that one block seeks coincidences in.
enum { words_per_block = 32 };

} // namespace wirespeed::gpu
