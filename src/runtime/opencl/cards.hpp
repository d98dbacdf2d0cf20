#pragma once

#include "runtime/gpu/driver.hpp"
#include "runtime/opencl/runtime.hpp"

#include <vector>

namespace wirespeed::opencl {

struct FoundCard {
    cl_device_id device;
    gpu::CardFacts facts; ///< its `block_size` is the most that the device allows of what the kernels want
};

bool is_nvidia(cl_device_id device);

/// The devices of every platform, GPUs first.
std::vector<FoundCard> find_cards();

} // namespace wirespeed::opencl
