#pragma once

#include "runtime/gpu/driver.hpp"

#include <memory>
#include <string_view>
#include <vector>

namespace wirespeed {

/// A GPU driver that lives in a library of its own, lib/wirespeed/<name>.so, so that the program starts without the
/// vendor's software.
struct Module {
    std::vector<DeviceInfo> (*list_devices)();
    std::unique_ptr<gpu::Driver> (*open_driver)(int index);
};

/// A hash of the engine's source and of how it was compiled. The engine and each module have their own copy.
std::string_view build_id();

} // namespace wirespeed

/// A module's one entry point. C++ types and kernels' arguments cross it, so it gives null unless `build` is the
/// module's own `build_id()`.
extern "C" wirespeed::Module const* wirespeed_module(char const* build);
