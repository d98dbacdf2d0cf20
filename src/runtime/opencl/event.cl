#pragma once

#include "runtime/gpu/kernels/dialect.hpp"
#include "runtime/opencl/arguments.hpp"

namespace wirespeed::gpu {

KERNEL(do_nothing) {}

} // namespace wirespeed::gpu
