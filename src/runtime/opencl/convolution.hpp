#pragma once

#include "runtime/gpu/driver.hpp"

namespace wirespeed::opencl {

std::unique_ptr<gpu::Convolution> new_convolution(gpu::Driver& driver, layer::Convolution const& layer);

} // namespace wirespeed::opencl
