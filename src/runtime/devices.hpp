#pragma once

#include "runtime/device.hpp"
#include "runtime/device_info.hpp"

#include <memory>
#include <string>
#include <vector>

namespace wirespeed {

/// \param name  "auto", "cpu", "cuda[:N]" or "opencl[:N]"; "gpu" and "gpuN" mean CUDA. A named device opens or fails
///              with the reason. "auto" takes the first usable GPU through CUDA, or else through OpenCL, or else the
///              CPU, with a warning if there is a GPU that it cannot use as it would.
std::unique_ptr<Device> open_device(std::string const& name, DeviceSettings const& settings);

/// The same for a name that may list several cards: "cuda:0,1,3".
std::vector<std::unique_ptr<Device>> open_devices(std::string const& names, DeviceSettings const& settings);

} // namespace wirespeed
