#pragma once

#include "runtime/devices.hpp"

/// The CPU back end. Threads share the rows or tiles of one frame, and the result does not depend on their number.
namespace wirespeed::cpu {

DeviceInfo describe();
std::unique_ptr<Device> open_device(DeviceSettings const& settings);

} // namespace wirespeed::cpu
