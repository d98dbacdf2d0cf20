#pragma once

#include "runtime/gpu/kernels/arguments.hpp"
#include "steps/unpack/rules.hpp"

namespace wirespeed::gpu {

struct ReorderPass {
    FrameLists lists;
    Pitched target; ///< its columns count bytes
};

DECLARE_KERNEL(unpack_packets, ReorderPass);
DECLARE_KERNEL(transpose_shorts, ReorderPass);
DECLARE_KERNEL(transpose_floats, ReorderPass);

/// The side of the square of samples that a block transposes.
enum { transpose_tile = 64 };

} // namespace wirespeed::gpu
