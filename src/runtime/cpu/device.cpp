#include "runtime/cpu/device.hpp"

#include "runtime/cpu/frame.hpp"
#include "runtime/dump.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstddef>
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
    CpuBackend(std::shared_ptr<Chain const> chain, Resources& resources)
        : chain_(std::move(chain)), resources_(resources)
    {
    }

    void submit(FrameJob const& job, Workspace& workspace) override
    {
        FrameShape const shape(job, chain_->ratio, false);
        Layout const layout(*chain_, shape);
        auto& memory = dynamic_cast<Memory&>(workspace);
        make_room(layout, memory);

        auto const read = [&](ArrayRef const& array, std::size_t start, std::size_t pitch,
                              MatrixView<std::byte> target) {
            for (int row = 0; row < target.rows(); ++row) {
                std::copy_n(memory.arena.data() + layout.offset(array) + start + row * pitch, target.columns(),
                            target[row].begin());
            }
        };
        for (int index = 0; index < layout.step_count(); ++index) {
            Step const& step = layout.step(index);
            Scope const scope(job.events, step.name());
            Frame frame(resources_, layout, index, job, memory);
            step.run(frame);
            if (job.dump != nullptr) {
                Dump dump(job, shape, read);
                step.dump(dump);
            }
        }
        memory.packed = PackedCharge::in(memory.result.data(), shape.rows, shape.segments(), chain_->outputs);
    }

    PackedCharge wait(Workspace& workspace) override { return dynamic_cast<Memory&>(workspace).packed; }

  private:
    void make_room(Layout const& layout, Memory& memory) const
    {
        memory.arena.reserve(layout.bytes());
        memory.scratch.resize(resources_.threads->count());
        for (Scratch& scratch : memory.scratch) {
            scratch.waveform.reserve(sizeof(float) * chain_->length);
            scratch.spectrum.reserve(sizeof(Complex) * spectrum_bins(chain_->length));
        }
    }

    std::shared_ptr<Chain const> chain_;
    Resources& resources_;
};

class CpuDevice final : public Device {
  public:
    explicit CpuDevice(DeviceSettings const& settings) : resources_{settings.threads}
    {
        if (settings.model) {
            std::vector choices = {Instructions::avx512, Instructions::avx2};
            if (settings.precision == Precision::automatic) {
                choices.insert(choices.begin(), Instructions::avx512_bfloat);
            }
            resources_.network.emplace(settings.model, choices);
        }
    }

    std::string name() const override { return "cpu"; }
    std::string product() const override { return processor_name(); }
    bool is_cpu() const override { return true; }
    std::optional<int> numa_node() const override { return std::nullopt; }
    int network_bits() const override { return resources_.network ? resources_.network->bits() : 32; }
    int frames_in_flight() const override { return 1; }
    std::pmr::memory_resource* host_memory() override { return &host_memory_; }
    std::unique_ptr<Workspace> new_workspace() override { return std::make_unique<Memory>(); }

    std::unique_ptr<Backend> load(std::shared_ptr<Chain const> chain) override
    {
        return std::make_unique<CpuBackend>(std::move(chain), resources_);
    }

  private:
    Resources resources_;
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
