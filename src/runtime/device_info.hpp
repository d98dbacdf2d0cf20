#pragma once

#include <string>
#include <vector>

namespace wirespeed {

struct DeviceInfo {
    std::string name;    ///< "cpu", "cuda:0"; a back end's name alone if it finds no device
    std::string product; ///< empty if there is no device
    std::size_t memory_bytes = 0;
    std::string obstacle; ///< why it cannot be used; empty if it can
    std::string uuid;     ///< as NVML or sysfs gives it; empty if it has none
    bool is_gpu = false;

    bool usable() const { return obstacle.empty(); }
};

/// Every back end, with its devices or the reason why it has none.
std::vector<DeviceInfo> list_devices();

} // namespace wirespeed
