#include "node/telemetry/nvml.hpp"

#include "core/check.hpp"

#include <dlfcn.h>

#include <cstdlib>

namespace wirespeed::node::nvml {
namespace {

Library load()
{
    char const* const chosen = std::getenv("WIRESPEED_NVML");
    if (chosen != nullptr && *chosen != '/') { // a bare name would be sought among the system's libraries
        fail("WIRESPEED_NVML must be an absolute path");
    }
    void* const handle = dlopen(chosen != nullptr ? chosen : "libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) {
        fail("NVIDIA's driver is not installed ({})", dlerror());
    }
    Library const loaded{handle};
    if (Status const status = loaded.init(); status != Status::success) {
        fail("NVML does not start: {}", describe(status));
    }
    return loaded;
}

} // namespace

std::string describe(Status status)
{
    switch (status) {
    case Status::bad_argument:
        return "the driver does not accept the request";
    case Status::unsupported:
        return "the card does not support it";
    case Status::no_permission:
        return "this user has no permission";
    case Status::no_driver:
        return "the driver is not loaded";
    case Status::no_function:
        return "the driver is too old for it";
    case Status::gpu_lost:
        return "the card is lost";
    case Status::blocked:
        return "the system blocks access to the card";
    case Status::versions_differ:
        return "the driver and its library differ in version";
    case Status::unreadable:
        return "the driver's records have an unknown layout";
    default:
        return fmt::format("NVML's error {}", static_cast<int>(status));
    }
}

void* find_function(void* library, char const* name)
{
    return dlsym(library, name);
}

Library const& library()
{
    static Library const loaded = load();
    return loaded;
}

} // namespace wirespeed::node::nvml
