#include "backend/devices.hpp"

#include "backend/cpu/device.hpp"
#include "backend/module.hpp"
#include "core/check.hpp"
#include "core/installation.hpp"
#include "core/log.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <regex>
#include <sstream>

namespace wirespeed {
namespace {

struct LoadedModule {
    Module const* module = nullptr;
    std::string obstacle;

    std::vector<DeviceInfo> devices(std::string const& name) const
    {
        return module != nullptr ? module->list_devices() : std::vector{DeviceInfo{.name = name, .obstacle = obstacle}};
    }
};

/// Never unloaded: vendors' libraries leave threads and exit handlers behind.
LoadedModule load_module(std::string const& name)
{
    std::filesystem::path const path = module_folder() / (name + ".so");
    if (!std::filesystem::exists(path)) {
        return {.obstacle = fmt::format("this build has no {} back end", name)};
    }
    void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* const entry = library != nullptr ? dlsym(library, "wirespeed_module") : nullptr;
    if (entry == nullptr) {
        return {.obstacle = fmt::format("the {} back end cannot be loaded: {}", name, dlerror())};
    }
    Module const* const module = reinterpret_cast<decltype(&wirespeed_module)>(entry)(std::string(version()).c_str());
    return {module, module != nullptr ? "" : fmt::format("{} belongs to another version of wirespeed", path.string())};
}

LoadedModule const& cuda_module()
{
    static LoadedModule const loaded = load_module("cuda");
    return loaded;
}

/// Whether this node has NVIDIA's driver, and the job has not been told to keep off its cards.
bool nvidia_gpu_expected()
{
    char const* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
    if (visible != nullptr && (std::string_view(visible).empty() || std::string_view(visible) == "-1")) {
        return false;
    }
    std::error_code ignored;
    return std::filesystem::exists("/dev/nvidiactl", ignored) || std::filesystem::exists("/dev/dxg", ignored); // WSL
}

std::unique_ptr<Device> open_cuda(int index, DeviceSettings const& settings)
{
    std::vector<DeviceInfo> const devices = cuda_module().devices("cuda");
    bool const has_none = devices.front().product.empty();
    if (!has_none && index >= std::ssize(devices)) {
        refuse("there is no device cuda:{}; this job sees only {}", index, devices.size());
    }
    if (DeviceInfo const& device = devices[has_none ? 0 : index]; !device.usable()) {
        fail("cuda:{} cannot be used: {}", index, device.obstacle);
    }
    return cuda_module().module->open_device(index, settings);
}

std::unique_ptr<Device> open_best(DeviceSettings const& settings)
{
    if (nvidia_gpu_expected()) {
        std::vector<DeviceInfo> const devices = cuda_module().devices("cuda");
        auto const usable = std::ranges::find_if(devices, &DeviceInfo::usable);
        try {
            return open_cuda(usable != devices.end() ? static_cast<int>(usable - devices.begin()) : 0, settings);
        } catch (Error const& error) {
            warn(fmt::format("running on the CPU, although this node has a GPU: {}", error.what()));
        }
    }
    return cpu::open_device(settings);
}

} // namespace

std::vector<DeviceInfo> list_devices()
{
    std::vector<DeviceInfo> devices = cuda_module().devices("cuda");
    devices.insert(devices.begin(), cpu::describe());
    return devices;
}

std::unique_ptr<Device> open_device(std::string const& name, DeviceSettings const& settings)
{
    if (name == "auto") {
        return open_best(settings);
    }
    if (name == "cpu") {
        return cpu::open_device(settings);
    }
    if (std::smatch parts; std::regex_match(name, parts, std::regex(R"(cuda|gpu|(?:cuda:|gpu:?)(\d{1,6}))"))) {
        return open_cuda(parts[1].matched ? std::stoi(parts[1]) : 0, settings);
    }
    refuse("\"{}\" is not a device: use auto, cpu, cuda, cuda:N or cuda:N,M,...", name);
}

std::vector<std::unique_ptr<Device>> open_devices(std::string const& names, DeviceSettings const& settings)
{
    std::vector<std::unique_ptr<Device>> devices;
    std::smatch parts;
    if (names.size() > 1000 || !std::regex_match(names, parts, std::regex(R"(([a-z]+:?)(\d+(?:,\d+)+))"))) {
        devices.push_back(open_device(names, settings));
        return devices;
    }
    std::istringstream indices(parts[2]);
    for (std::string index; std::getline(indices, index, ',');) {
        devices.push_back(open_device(parts[1].str() + index, settings));
    }
    return devices;
}

} // namespace wirespeed
