#pragma once

#include "backend/backend.hpp"

#include <memory>
#include <string>
#include <vector>

namespace wirespeed {

struct DeviceInfo {
    std::string name;    ///< "cpu", "cuda:0"; a back end's name alone if it finds no device
    std::string product; ///< empty if there is no device
    std::size_t memory_bytes = 0;
    std::string obstacle; ///< why it cannot be used; empty if it can
    std::string uuid;     ///< as `Device::uuid` gives it
    bool is_gpu = false;

    bool usable() const { return obstacle.empty(); }
};

/// Every back end, with its devices or the reason why it has none.
std::vector<DeviceInfo> list_devices();

/// \param name  "auto", "cpu", "cuda[:N]" or "opencl[:N]"; "gpu" and "gpuN" mean CUDA. A named device opens or fails
///              with the reason. "auto" takes the first usable GPU through CUDA, or else through OpenCL, or else the
///              CPU, with a warning if there is a GPU that it cannot use as it would.
std::unique_ptr<Device> open_device(std::string const& name, DeviceSettings const& settings);

/// The same for a name that may list several cards: "cuda:0,1,3".
std::vector<std::unique_ptr<Device>> open_devices(std::string const& names, DeviceSettings const& settings);

} // namespace wirespeed
