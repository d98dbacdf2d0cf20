#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace wirespeed {

/// Which cores belong to which NUMA node, by hwloc. Thread-safe.
class Topology {
  public:
    /// \param synthetic  for tests, a machine to pretend to be, in hwloc's notation: "numa:2 pu:4"
    explicit Topology(std::string const& synthetic = {});

    int node_count() const;

    /// As the system numbers them, whether this job may use them or not. Empty if there is no such node.
    std::vector<int> cores_of(int node) const;

    /// Keeps this thread on `node`, and with it the pages that it touches first, until the result is destroyed. It
    /// never widens the thread's affinity, and gives null if that has no core there.
    [[nodiscard]] std::shared_ptr<void> bind_thread(int node) const;

  private:
    std::shared_ptr<void> machine_;
};

/// Where /sys and /proc are, as far as they describe GPUs: "/", unless WIRESPEED_SYSROOT names a made-up tree.
std::filesystem::path system_root();

/// \param pci_address  "0000:3b:00.0"
std::optional<int> numa_node_of(std::string const& pci_address);

} // namespace wirespeed
