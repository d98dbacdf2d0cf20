#pragma once

#include "backend/devices.hpp"

namespace wirespeed {

/// A back end that lives in a library of its own, lib/wirespeed/<name>.so, so that the program starts without the
/// vendor's software.
struct Module {
    std::vector<DeviceInfo> (*list_devices)();
    std::unique_ptr<Device> (*open_device)(int index, DeviceSettings const& settings);
};

} // namespace wirespeed

/// A module's one entry point. C++ types cross it, so it gives null unless `version` is the module's own.
extern "C" wirespeed::Module const* wirespeed_module(char const* version);
