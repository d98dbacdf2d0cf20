#include "backend/cpu/device.hpp"

#include "backend/cpu/frame.hpp"

#include <unistd.h>

#include <fstream>
#include <optional>
#include <utility>

namespace wirespeed::cpu {
namespace {

std::string processor_name()
{
    std::ifstream processors("/proc/cpuinfo");
    for (std::string line; std::getline(processors, line);) {
        if (line.starts_with("model name") && line.find(": ") != std::string::npos) {
            return line.substr(line.find(": ") + 2);
        }
    }
    return "CPU";
}

class CpuBackend final : public Backend {
  public:
    CpuBackend(std::shared_ptr<Plan const> plan, Network const* network, Threads& threads)
        : plan_(std::move(plan)), transforms_(*plan_), network_(network), threads_(threads)
    {
    }

    void submit(FrameJob const& job, Workspace& workspace) override
    {
        Frame(*plan_, transforms_, network_, threads_, job, dynamic_cast<Memory&>(workspace)).run(*plan_, job);
    }

    PackedCharge wait(Workspace& workspace) override
    {
        auto const& memory = dynamic_cast<Memory&>(workspace);
        return {memory.roi_mask, memory.charge.data(), memory.reports.data()};
    }

  private:
    std::shared_ptr<Plan const> plan_;
    Transforms transforms_;
    Network const* network_;
    Threads& threads_;
};

class CpuDevice final : public Device {
  public:
    explicit CpuDevice(DeviceSettings const& settings) : threads_(settings.threads)
    {
        if (settings.model) {
            network_.emplace(settings.model);
        }
    }

    std::string name() const override { return "cpu"; }
    std::string product() const override { return processor_name(); }
    bool is_cpu() const override { return true; }
    std::optional<int> numa_node() const override { return std::nullopt; }
    int network_bits() const override { return 32; }
    int frames_in_flight() const override { return 1; }
    std::pmr::memory_resource* host_memory() override { return &host_memory_; }
    std::unique_ptr<Workspace> new_workspace() override { return std::make_unique<Memory>(); }

    std::unique_ptr<Backend> load(std::shared_ptr<Plan const> plan) override
    {
        return std::make_unique<CpuBackend>(std::move(plan), network_ ? &*network_ : nullptr, *threads_);
    }

  private:
    std::shared_ptr<Threads> threads_;
    std::optional<Network> network_;
    RecyclingMemory host_memory_;
};

} // namespace

DeviceInfo describe()
{
    return {"cpu", processor_name(), static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))};
}

std::unique_ptr<Device> open_device(DeviceSettings const& settings)
{
    return std::make_unique<CpuDevice>(settings);
}

} // namespace wirespeed::cpu
