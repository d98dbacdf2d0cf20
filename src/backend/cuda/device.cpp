#include "backend/cuda/frame.hpp"
#include "backend/module.hpp"

#include <fmt/core.h>

#include <atomic>
#include <optional>
#include <utility>

namespace wirespeed::cuda {
namespace {

class CudaBackend final : public Backend {
  public:
    CudaBackend(int index, std::shared_ptr<Plan const> plan, Network const* network)
        : index_(index), loaded_(std::move(plan)), network_(network)
    {
    }

    void submit(FrameJob const& job, Workspace& workspace) override
    {
        OnDevice const current(index_);
        auto& memory = dynamic_cast<Memory&>(workspace);
        try {
            Frame(loaded_, network_, job, memory).submit();
        } catch (...) {
            cudaStreamSynchronize(memory.stream.get()); // the caller is about to free what the queue still reads
            throw;
        }
    }

    PackedCharge wait(Workspace& workspace) override
    {
        auto& memory = dynamic_cast<Memory&>(workspace);
        check(cudaEventSynchronize(memory.finished.get()), "processing the frame");
        memory.timeline.report();
        return memory.result;
    }

  private:
    int index_;
    LoadedPlan loaded_;
    Network const* network_;
};

/// Pins memory with one card current, so that a thread that only reads files starts no context on another.
class PinnedNear final : public std::pmr::memory_resource {
  public:
    explicit PinnedNear(int index) : index_(index) {}

  private:
    void* do_allocate(std::size_t size, std::size_t alignment) override
    {
        OnDevice const current(index_);
        return pinned_memory()->allocate(size, alignment);
    }

    void do_deallocate(void* data, std::size_t size, std::size_t alignment) override
    {
        pinned_memory()->deallocate(data, size, alignment);
    }

    bool do_is_equal(memory_resource const& other) const noexcept override { return this == &other; }

    int index_;
};

cudaDeviceProp properties_of(int index)
{
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "asking about the card");
    return properties;
}

class CudaDevice final : public Device {
  public:
    CudaDevice(int index, DeviceSettings const& settings)
        : index_(index), product_(properties_of(index).name), is_half_(settings.precision == Precision::automatic),
          pinned_(index)
    {
        OnDevice const current(index);
        if (settings.model) {
            network_.emplace(settings.model, is_half_);
        }
    }

    std::string name() const override { return fmt::format("cuda:{}", index_); }
    std::string product() const override { return product_; }
    int network_bits() const override { return is_half_ ? 16 : 32; }
    int frames_in_flight() const override { return 2; }
    std::pmr::memory_resource* host_memory() override { return &host_memory_; }

    std::unique_ptr<Workspace> new_workspace() override
    {
        OnDevice const current(index_);
        return std::make_unique<Memory>(fmt::format("{} stream {}", name(), streams_++));
    }

    std::unique_ptr<Backend> load(std::shared_ptr<Plan const> plan) override
    {
        OnDevice const current(index_);
        return std::make_unique<CudaBackend>(index_, std::move(plan), network_ ? &*network_ : nullptr);
    }

  private:
    int index_;
    std::string product_;
    bool is_half_;
    PinnedNear pinned_;
    RecyclingMemory host_memory_{&pinned_};
    std::optional<Network> network_;
    std::atomic<int> streams_ = 0;
};

std::string explain(cudaError_t status)
{
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (driver == 0) {
        return "NVIDIA's driver is not installed";
    }
    if (status == cudaErrorInsufficientDriver) {
        return fmt::format("the driver stops at CUDA {}.{}, but this build needs CUDA {}", driver / 1000,
                           driver % 1000 / 10, CUDART_VERSION / 1000);
    }
    return cudaGetErrorString(status);
}

std::vector<DeviceInfo> list_devices()
{
    int count = 0;
    if (cudaError_t const status = cudaGetDeviceCount(&count); status != cudaSuccess || count == 0) {
        return {{.name = "cuda", .obstacle = explain(status != cudaSuccess ? status : cudaErrorNoDevice)}};
    }
    std::vector<DeviceInfo> devices;
    for (int index = 0; index < count; ++index) {
        cudaDeviceProp const card = properties_of(index);
        devices.push_back({fmt::format("cuda:{}", index), card.name, card.totalGlobalMem});
        if (card.major < 8) {
            devices.back().obstacle = fmt::format("its compute capability is {}.{}, below 8.0", card.major, card.minor);
        }
    }
    return devices;
}

std::unique_ptr<Device> open_device(int index, DeviceSettings const& settings)
{
    return std::make_unique<CudaDevice>(index, settings);
}

} // namespace
} // namespace wirespeed::cuda

[[gnu::visibility("default")]] wirespeed::Module const* wirespeed_module(char const* version)
{
    static constexpr wirespeed::Module module{wirespeed::cuda::list_devices, wirespeed::cuda::open_device};
    return std::string_view(version) == WIRESPEED_VERSION ? &module : nullptr;
}
