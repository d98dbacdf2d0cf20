#pragma once

#include "node/telemetry/gpu.hpp"
#include "node/telemetry/nvml.hpp"

namespace wirespeed::node {

class NvidiaGpu final : public Gpu {
  public:
    /// \param device  a MIG instance of `card`, or the card itself
    NvidiaGpu(nvml::Device device, nvml::Device card, int index);

    GpuState read(Depth depth, std::span<pid_t const> job) override;
    PowerLimits power_limits() override;
    void set_power_limit(double watts) override;

  private:
    void read_load();
    void read_slow_counters(Depth depth);
    void read_processes();
    void check(nvml::Status status, std::string_view action) const;

    nvml::Library const& nvml_ = nvml::library();
    nvml::Device device_;
    nvml::Device card_;
    GpuState state_{all_missing("it has not been read yet")};
};

} // namespace wirespeed::node
