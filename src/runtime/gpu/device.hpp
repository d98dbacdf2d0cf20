#pragma once

#include "runtime/gpu/driver.hpp"

#include <memory>

namespace wirespeed::gpu {

/// A GPU, on top of its vendor's driver. Frames take turns on a few streams, so copies overlap with other frames'
/// kernels.
std::unique_ptr<Device> open_device(std::unique_ptr<Driver> driver, DeviceSettings const& settings);

} // namespace wirespeed::gpu
