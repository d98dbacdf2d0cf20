#pragma once

#include "node/telemetry/readings.hpp"

#include <sys/types.h>

#include <map>
#include <memory>
#include <span>
#include <vector>

namespace wirespeed::node {

struct GpuInfo {
    std::string uuid; ///< "GPU-..." or "MIG-..."; indices change from one boot, and one library, to the next
    std::string name;
    std::string vendor;
    int index = 0;     ///< as the vendor's tools number the card
    std::string board; ///< the UUID of the card whose power and temperature this has: its own, but for a MIG instance
    std::string pci_address;
    std::optional<int> numa_node;
    std::optional<double> memory_total_mib;
    std::string power_method;    ///< what a reading of the power is
    bool is_partitioned = false; ///< a whole card that is cut into MIG instances

    bool is_instance() const { return uuid.starts_with("MIG-"); }
};

struct GpuProcess {
    pid_t pid; ///< in a container, perhaps the host's
    std::optional<double> memory_mib;
};

struct GpuState {
    Readings readings; ///< but for those that depend on whose the processes are
    std::optional<std::vector<GpuProcess>> processes;
    std::string why_no_processes;
};

/// The energy counter takes the driver 3 ms of a core, and PCIe traffic 40 ms of waiting. A reading that leaves them
/// out repeats the last values.
enum class Depth { brief, with_energy, full };

/// In watts.
struct PowerLimits {
    double least;
    double most;
    double current; ///< as set on this card; a lower one may be enforced from elsewhere
};

/// One card, or one MIG instance. One thread at a time may use it, and any call may hang in a sick driver.
class Gpu {
  public:
    explicit Gpu(GpuInfo info) : info_(std::move(info)) {}
    virtual ~Gpu() = default;

    GpuInfo const& info() const { return info_; }

    /// \param job  the processes to ask about, where the driver keeps no list
    virtual GpuState read(Depth depth, std::span<pid_t const> job) = 0;

    /// These two fail with the reason. A limit binds every user of the card, and outlives the process.
    virtual PowerLimits power_limits() = 0;
    virtual void set_power_limit(double watts) = 0;

  private:
    GpuInfo info_;
};

struct FoundGpus {
    std::vector<std::shared_ptr<Gpu>> gpus;
    std::vector<std::string> notes; ///< why there are none, or fewer or more than might be expected
};

/// Those that this job has been given, in the order in which CUDA or HIP numbers them.
FoundGpus find_gpus();

/// Those of them that have one of these UUIDs. CUDA gives a MIG instance's with "GPU-" in front.
FoundGpus find_gpus_among(std::vector<std::string> const& uuids);

/// The variables with which a program sees only this GPU, or none.
std::map<std::string, std::string> environment_for(GpuInfo const* gpu);

FoundGpus find_nvidia_gpus();
FoundGpus find_amd_gpus();

} // namespace wirespeed::node
