#include "backend/cuda/exchange.hpp"
#include "backend/cuda/frame.hpp"
#include "backend/cuda/lanes.hpp"
#include "backend/cuda/replay.hpp"
#include "backend/module.hpp"
#include "core/topology.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <mutex>
#include <optional>
#include <utility>

namespace wirespeed::cuda {
namespace {

/// What the back ends of one card share.
struct Card {
    int index;
    std::optional<Network> network;
    std::optional<Lanes> lanes;
    std::mutex queueing; ///< guards the two above
};

class CudaBackend final : public Backend {
  public:
    CudaBackend(Card& card, std::shared_ptr<Plan const> plan)
        : card_(card), network_(card.network ? &*card.network : nullptr), loaded_(std::move(plan))
    {
    }

    void submit(FrameJob const& job, Workspace& workspace) override
    {
        OnDevice const current(card_.index);
        auto& exchange = dynamic_cast<Exchange&>(workspace);
        exchange.prepare(loaded_.plan(), job);

        std::scoped_lock const lock(card_.queueing);
        Lanes& lanes = card_.lanes.value();
        FrameShape const shape(job.adc);
        Copier* const copier = lanes.take_copier(shape.lines() * shape.line_bytes());
        std::shared_ptr<Prepared> const prepared = prepare(shape, lanes.room());
        Lane const& lane = lanes.take(prepared->layout.bytes);
        try {
            enqueue(job, *prepared, lane, copier, exchange);
        } catch (...) {
            cudaStreamSynchronize(lane.stream.get()); // the caller is about to free what the queue still reads
            throw;
        }
    }

    PackedCharge wait(Workspace& workspace) override { return dynamic_cast<Exchange&>(workspace).wait(); }

  private:
    struct Prepared {
        FrameLayout layout;
        Replay replay;
    };

    std::shared_ptr<Prepared> prepare(FrameShape shape, std::size_t room)
    {
        return shapes_.get({shape, room}, [&] {
            return std::make_shared<Prepared>(Prepared{{loaded_, network_, shape, room}});
        });
    }

    void enqueue(FrameJob const& job, Prepared& prepared, Lane const& lane, Copier* copier, Exchange& exchange)
    {
        auto const frame_on = [&](cudaStream_t stream) {
            return Frame(loaded_, network_, prepared.layout, lane.arena, stream, exchange.timeline());
        };
        cudaStream_t stream = lane.stream.get();
        exchange.timeline().restart(job.events, stream, lane.name);
        exchange.send(stream, prepared.layout, lane.arena, copier);
        if (job.events != nullptr || job.taps != nullptr || is_profiler_attached()) { // a graph would hide the stages
            frame_on(stream).enqueue(job);
        } else {
            prepared.replay.run(stream, lane.arena.data(), [&](cudaStream_t given) { frame_on(given).enqueue(job); });
        }
        exchange.receive(stream, frame_on(stream).masks(MaskKind::roi).data,
                         lane.arena.as<RowReport>(prepared.layout.reports));
    }

    Card& card_;
    Network const* network_;
    LoadedPlan loaded_;
    RecentCache<std::pair<FrameShape, std::size_t>, Prepared> shapes_{128};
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

std::string uuid_of(cudaDeviceProp const& card)
{
    std::span const bytes(reinterpret_cast<unsigned char const*>(&card.uuid), sizeof(card.uuid));
    auto const part = [&](std::size_t first, std::size_t count) {
        return fmt::format("{:02x}", fmt::join(bytes.subspan(first, count), ""));
    };
    return fmt::format("GPU-{}-{}-{}-{}-{}", part(0, 4), part(4, 2), part(6, 2), part(8, 2), part(10, 6));
}

/// What the process holds on a card beyond its own allocations. No call reports it, so this is a bound from
/// measurement: the context, with a stack for every thread that the card can run, and the libraries' kernels.
std::size_t overhead_bytes(cudaDeviceProp const& card, bool uses_cudnn)
{
    std::size_t const stacks = std::size_t(1024) * card.multiProcessorCount * card.maxThreadsPerMultiProcessor;
    return stacks + (std::size_t(uses_cudnn ? 440 : 330) << 20U);
}

class CudaDevice final : public Device {
  public:
    CudaDevice(int index, DeviceSettings const& settings)
        : properties_(properties_of(index)), settings_(settings), card_{index}, pinned_(index)
    {
        OnDevice const current(index);
        if (settings.model) {
            card_.network.emplace(settings.model, network_bits() == 16);
        }
        card_.lanes.emplace(name(), settings.gpu,
                            overhead_bytes(properties_, card_.network && card_.network->uses_cudnn()));
    }

    std::string name() const override { return fmt::format("cuda:{}", card_.index); }
    std::string product() const override { return properties_.name; }
    bool is_cpu() const override { return false; }
    int network_bits() const override { return settings_.precision == Precision::automatic ? 16 : 32; }
    int frames_in_flight() const override { return settings_.gpu.frames_in_flight; }
    std::pmr::memory_resource* host_memory() override { return &host_memory_; }

    std::string uuid() const override { return uuid_of(properties_); }

    std::optional<int> numa_node() const override
    {
        return numa_node_of(fmt::format("{:04x}:{:02x}:{:02x}.0", properties_.pciDomainID, properties_.pciBusID,
                                        properties_.pciDeviceID));
    }

    std::unique_ptr<Workspace> new_workspace() override
    {
        OnDevice const current(card_.index);
        return std::make_unique<Exchange>();
    }

    std::unique_ptr<Backend> load(std::shared_ptr<Plan const> plan) override
    {
        OnDevice const current(card_.index);
        std::scoped_lock const lock(card_.queueing);
        card_.lanes.value().make_way();
        return std::make_unique<CudaBackend>(card_, std::move(plan));
    }

  private:
    cudaDeviceProp properties_;
    DeviceSettings settings_;
    Card card_;
    PinnedNear pinned_;
    RecyclingMemory host_memory_{&pinned_};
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
        devices.push_back({fmt::format("cuda:{}", index), card.name, card.totalGlobalMem, "", uuid_of(card)});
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
