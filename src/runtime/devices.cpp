#include "runtime/devices.hpp"

#include "core/check.hpp"
#include "core/installation.hpp"
#include "core/log.hpp"
#include "core/topology.hpp"
#include "runtime/cpu/device.hpp"
#include "runtime/frame_server.hpp"
#include "runtime/gpu/device.hpp"
#include "runtime/module.hpp"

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
};

/// Returns `call(entry, build_id())`, for a module's entry point. It is never unloaded: vendors' libraries leave
/// threads and exit handlers behind.
template <class Entry>
auto* call_module(std::string const& name, char const* entry_name, auto const& call)
{
    std::filesystem::path const path = module_folder() / (name + ".so");
    if (!std::filesystem::exists(path)) {
        fail("this build has no {} back end", name);
    }
    void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* const entry = library != nullptr ? dlsym(library, entry_name) : nullptr;
    if (entry == nullptr) {
        fail("the {} back end cannot be loaded: {}", name, dlerror());
    }
    auto* const made = call(reinterpret_cast<Entry*>(entry), std::string(build_id()).c_str());
    if (made == nullptr) {
        fail("{} belongs to another build of wirespeed", path.string());
    }
    return made;
}

LoadedModule load_module(std::string const& name)
{
    try {
        return {call_module<decltype(wirespeed_module)>(name, "wirespeed_module",
                                                        [](auto* entry, char const* build) { return entry(build); })};
    } catch (Error const& error) {
        return {.obstacle = error.what()};
    }
}

std::unique_ptr<Device> open_server(std::string const& name, DeviceSettings const& settings)
{
    return std::unique_ptr<Device>(call_module<decltype(wirespeed_open_server)>(
        "triton", "wirespeed_open_server",
        [&](auto* entry, char const* build) { return entry(build, name.c_str(), &settings); }));
}

LoadedModule const& module_named(std::string const& name)
{
    if (name == "cuda") {
        static LoadedModule const cuda = load_module(name);
        return cuda;
    }
    static LoadedModule const opencl = load_module(name);
    return opencl;
}

std::vector<DeviceInfo> devices_of(std::string const& name)
{
    LoadedModule const& loaded = module_named(name);
    return loaded.module != nullptr ? loaded.module->list_devices()
                                    : std::vector{DeviceInfo{.name = name, .obstacle = loaded.obstacle}};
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

/// Whether this node has the driver of AMD's or Intel's cards. Asking OpenCL itself would load every vendor's library.
bool other_gpu_expected()
{
    std::error_code ignored;
    std::filesystem::directory_iterator const graphics(system_root() / "dev/dri", ignored);
    return std::any_of(begin(graphics), end(graphics),
                       [](auto const& entry) { return entry.path().filename().string().starts_with("renderD"); });
}

std::unique_ptr<Device> open_in(std::string const& module, int index, DeviceSettings const& settings)
{
    std::vector<DeviceInfo> const devices = devices_of(module);
    bool const has_none = devices.front().product.empty();
    if (!has_none && index >= std::ssize(devices)) {
        refuse("there is no device {}:{}; this job sees only {}", module, index, devices.size());
    }
    if (DeviceInfo const& device = devices[has_none ? 0 : index]; !device.usable()) {
        fail("{}:{} cannot be used: {}", module, index, device.obstacle);
    }
    return gpu::open_device(module_named(module).module->open_driver(index), settings);
}

/// The first usable GPU, or null. The first reason why one could not be opened stays in `obstacle`.
/// \param is_expected  whether it is such a reason that the module has no GPU
std::unique_ptr<Device> open_gpu_in(std::string const& module, bool is_expected, DeviceSettings const& settings,
                                    std::string& obstacle)
{
    std::vector<DeviceInfo> const devices = devices_of(module);
    auto const usable =
        std::ranges::find_if(devices, [](DeviceInfo const& device) { return device.is_gpu && device.usable(); });
    if (!is_expected && !devices.front().is_gpu) {
        return nullptr;
    }
    try {
        return open_in(module, usable != devices.end() ? static_cast<int>(usable - devices.begin()) : 0, settings);
    } catch (Error const& error) {
        obstacle = obstacle.empty() ? error.what() : obstacle;
        return nullptr;
    }
}

std::unique_ptr<Device> open_best(DeviceSettings const& settings)
{
    std::string obstacle;
    bool const has_nvidia = nvidia_gpu_expected();
    std::unique_ptr<Device> device = has_nvidia ? open_gpu_in("cuda", true, settings, obstacle) : nullptr;
    if (!device && (has_nvidia || other_gpu_expected())) {
        device = open_gpu_in("opencl", false, settings, obstacle);
    }
    if (!obstacle.empty()) {
        warn(device ? fmt::format("running on {}, which is slower: {}", device->name(), obstacle)
                    : fmt::format("running on the CPU, although this node has a GPU: {}", obstacle));
    }
    return device ? std::move(device) : cpu::open_device(settings);
}

} // namespace

std::vector<DeviceInfo> list_devices()
{
    std::vector<DeviceInfo> devices{cpu::describe()};
    for (char const* const module : {"cuda", "opencl"}) {
        std::ranges::move(devices_of(module), std::back_inserter(devices));
    }
    return devices;
}

std::unique_ptr<Device> open_device(std::string const& name, DeviceSettings const& settings)
{
    if (name == "auto") {
        return open_best(settings);
    }
    if (name.starts_with("triton")) {
        return open_server(name, settings);
    }
    if (name == "cpu") {
        return cpu::open_device(settings);
    }
    if (std::smatch parts;
        std::regex_match(name, parts, std::regex(R"((cuda|opencl|gpu)(?::(\d{1,6}))?|gpu(\d{1,6}))"))) {
        std::string const index = parts[2].str() + parts[3].str();
        return open_in(parts[1] == "opencl" ? "opencl" : "cuda", index.empty() ? 0 : std::stoi(index), settings);
    }
    refuse("\"{}\" is not a device: use auto, cpu, cuda, opencl, cuda:N, opencl:N, a list such as cuda:0,1, or "
           "triton:HOST:PORT",
           name);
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
