#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace wirespeed::node::nvml {

using Device = struct Handle*;

enum class Status : int {
    success = 0,
    bad_argument = 2,
    unsupported = 3,
    no_permission = 4,
    buffer_too_small = 7,
    no_driver = 9,
    no_function = 13,
    gpu_lost = 15,
    blocked = 17,
    versions_differ = 18,
    unreadable = -1, ///< our own: an answer that makes no sense
};

/// "the card does not support it".
std::string describe(Status status);

template <class Struct>
constexpr unsigned versioned(unsigned version)
{
    return sizeof(Struct) | version << 24U;
}

/// In bytes.
struct Memory {
    unsigned version = versioned<Memory>(2);
    std::uint64_t total = 0, reserved = 0, free = 0, used = 0;
};

/// Its `used` includes the driver's reserve.
struct OldMemory {
    std::uint64_t total = 0, free = 0, used = 0;
};

struct Utilization {
    unsigned gpu = 0, memory = 0;
};

struct Temperature {
    unsigned version = versioned<Temperature>(1);
    int sensor = 0;
    int celsius = 0;
};

struct Pci {
    std::array<char, 16> short_address{};
    unsigned domain = 0, bus = 0, device = 0, device_id = 0, subsystem_id = 0;
    std::array<char, 32> address{};
};

struct Field {
    unsigned id = 0, scope = 0;
    std::int64_t timestamp = 0, latency = 0;
    int type = 0;
    Status status = Status::unsupported;
    std::uint64_t value = 0;
};

/// The start of a process's record, whose length differs among drivers.
struct Process {
    std::uint32_t pid;
    std::uint64_t bytes; ///< all ones if unknown
};

inline constexpr unsigned mean_power_field = 185;
enum class ClockKind : int { sm = 1, memory = 2 };
enum class Direction : int { sent = 0, received = 1 };

void* find_function(void* library, char const* name);

/// A function that the driver's library may lack.
template <class... Args>
class Function {
  public:
    Function(void* library, char const* name)
        : function_(reinterpret_cast<Status (*)(Args...)>(find_function(library, name)))
    {
    }

    Status operator()(Args... args) const { return function_ != nullptr ? function_(args...) : Status::no_function; }

  private:
    Status (*function_)(Args...);
};

/// The part of NVML that we use. It is declared here, so that a build needs nothing of NVIDIA's; the tests' double is
/// compiled against NVIDIA's own header, and so checks these declarations.
struct Library {
    void* handle;

    Function<> init{handle, "nvmlInit_v2"};
    Function<unsigned*> count{handle, "nvmlDeviceGetCount_v2"};
    Function<unsigned, Device*> by_index{handle, "nvmlDeviceGetHandleByIndex_v2"};
    Function<Device, char*, unsigned> uuid{handle, "nvmlDeviceGetUUID"};
    Function<Device, char*, unsigned> name{handle, "nvmlDeviceGetName"};
    Function<Device, Pci*> pci{handle, "nvmlDeviceGetPciInfo_v3"};

    Function<Device, unsigned*, unsigned*> mig_mode{handle, "nvmlDeviceGetMigMode"};
    Function<Device, unsigned*> most_instances{handle, "nvmlDeviceGetMaxMigDeviceCount"};
    Function<Device, unsigned, Device*> instance{handle, "nvmlDeviceGetMigDeviceHandleByIndex"};
    Function<Device, unsigned*> gpu_instance_id{handle, "nvmlDeviceGetGpuInstanceId"};
    Function<Device, unsigned*> compute_instance_id{handle, "nvmlDeviceGetComputeInstanceId"};

    Function<Device, Memory*> memory{handle, "nvmlDeviceGetMemoryInfo_v2"};
    Function<Device, OldMemory*> old_memory{handle, "nvmlDeviceGetMemoryInfo"};
    Function<Device, Utilization*> utilization{handle, "nvmlDeviceGetUtilizationRates"};
    Function<Device, unsigned*> milliwatts{handle, "nvmlDeviceGetPowerUsage"};
    Function<Device, std::uint64_t*> millijoules{handle, "nvmlDeviceGetTotalEnergyConsumption"};
    Function<Device, int, Field*> fields{handle, "nvmlDeviceGetFieldValues"};
    Function<Device, Temperature*> temperature{handle, "nvmlDeviceGetTemperatureV"};
    Function<Device, int, unsigned*> old_temperature{handle, "nvmlDeviceGetTemperature"};
    Function<Device, ClockKind, unsigned*> megahertz{handle, "nvmlDeviceGetClockInfo"};
    Function<Device, std::uint64_t*> clock_reasons{handle, "nvmlDeviceGetCurrentClocksEventReasons"};
    Function<Device, std::uint64_t*> old_clock_reasons{handle, "nvmlDeviceGetCurrentClocksThrottleReasons"};
    Function<Device, Direction, unsigned*> pcie_kib_s{handle, "nvmlDeviceGetPcieThroughput"};

    using ProcessList = Function<Device, unsigned*, void*>;
    ProcessList processes{handle, "nvmlDeviceGetComputeRunningProcesses_v3"};
    ProcessList old_processes{handle, "nvmlDeviceGetComputeRunningProcesses_v2"};
    ProcessList mps_processes{handle, "nvmlDeviceGetMPSComputeRunningProcesses_v3"};

    Function<Device, unsigned*> enforced_limit{handle, "nvmlDeviceGetEnforcedPowerLimit"};
    Function<Device, unsigned*> limit{handle, "nvmlDeviceGetPowerManagementLimit"};
    Function<Device, unsigned*, unsigned*> limit_range{handle, "nvmlDeviceGetPowerManagementLimitConstraints"};
    Function<Device, unsigned> set_limit{handle, "nvmlDeviceSetPowerManagementLimit"};
};

/// Loads and starts the driver's library, once, or fails with the reason. If WIRESPEED_NVML is set, it loads the file
/// at that absolute path and never another.
Library const& library();

} // namespace wirespeed::node::nvml
