#pragma once

#include "runtime/gpu/kernels/arguments.hpp"

namespace wirespeed::gpu {

struct ResponsePass {
    Pitched spectrum;
    Pitched factors; ///< in the other buffer; even in the row frequency, so it has half the rows
};

DECLARE_KERNEL(divide_by_response, ResponsePass);

} // namespace wirespeed::gpu
