#include "backend/gpu/exchange.hpp"
#include "backend/gpu/frame.hpp"
#include "backend/gpu/lanes.hpp"
#include "core/topology.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <mutex>
#include <optional>
#include <utility>

namespace wirespeed::gpu {
namespace {

/// What the back ends of one card share.
struct Card {
    Driver& driver;
    std::optional<Network> network;
    std::optional<Lanes> lanes;
    std::mutex queueing; ///< guards the two above, and the driver's kernels
};

class GpuBackend final : public Backend {
  public:
    GpuBackend(Card& card, std::shared_ptr<Plan const> plan)
        : card_(card), network_(card.network ? &*card.network : nullptr), loaded_(card.driver, std::move(plan))
    {
    }

    void submit(FrameJob const& job, Workspace& workspace) override
    {
        auto const entered = card_.driver.enter();
        auto& exchange = dynamic_cast<Exchange&>(workspace);
        exchange.prepare(loaded_.plan(), job);

        std::scoped_lock const lock(card_.queueing);
        Lanes& lanes = card_.lanes.value();
        FrameShape const shape(job.adc);
        Copier* const copier = shape.on_card ? nullptr : lanes.take_copier(shape.lines() * shape.line_bytes());
        std::shared_ptr<Prepared> const prepared = prepare(shape, lanes.room());
        Lane const& lane = lanes.take(prepared->layout.bytes);
        try {
            enqueue(job, *prepared, lane, copier, exchange);
        } catch (...) {
            lane.stream->synchronise(); // the caller is about to free what the queue still reads
            throw;
        }
    }

    PackedCharge wait(Workspace& workspace) override { return dynamic_cast<Exchange&>(workspace).wait(); }

  private:
    struct Prepared {
        FrameLayout layout;
        std::unique_ptr<Replay> replay;
    };

    std::shared_ptr<Prepared> prepare(FrameShape shape, std::size_t room)
    {
        return shapes_.get({shape, room}, [&] {
            return std::make_shared<Prepared>(Prepared{{loaded_, network_, shape, room}, card_.driver.new_replay()});
        });
    }

    void enqueue(FrameJob const& job, Prepared const& prepared, Lane const& lane, Copier* copier, Exchange& exchange)
    {
        auto const queue_on = [&](Stream& stream) {
            return Queue{stream, lane.arena.data(), card_.driver.facts().block_size};
        };
        auto const frame_on = [&](Stream& stream) {
            return Frame(loaded_, network_, prepared.layout, queue_on(stream), exchange);
        };
        Stream& stream = *lane.stream;
        exchange.timeline().restart(job.events, stream, lane.name);
        exchange.send(queue_on(stream), prepared.layout, copier);
        if (job.events != nullptr || job.taps != nullptr || is_profiler_attached()) { // a replay would hide the stages
            frame_on(stream).enqueue(job);
        } else {
            prepared.replay->run(stream, lane.arena.data(), [&](Stream& given) { frame_on(given).enqueue(job); });
        }
        exchange.receive(queue_on(stream), frame_on(stream).masks(MaskKind::roi).start, prepared.layout.reports);
    }

    Card& card_;
    Network const* network_;
    LoadedPlan loaded_;
    RecentCache<std::pair<FrameShape, std::size_t>, Prepared> shapes_{128};
};

class GpuDevice final : public Device {
  public:
    GpuDevice(std::unique_ptr<Driver> driver, DeviceSettings settings)
        : driver_(std::move(driver)), settings_(std::move(settings)), card_{*driver_},
          host_memory_(driver_->pinned_memory())
    {
        auto const entered = driver_->enter();
        if (settings_.model) {
            card_.network.emplace(*driver_, settings_.model, network_bits() == 16);
        }
        card_.lanes.emplace(*driver_, settings_.gpu);
    }

    std::string name() const override { return driver_->facts().info.name; }
    std::string product() const override { return driver_->facts().info.product; }
    std::string uuid() const override { return driver_->facts().info.uuid; }
    bool is_cpu() const override { return false; }
    int frames_in_flight() const override { return settings_.gpu.frames_in_flight; }
    std::pmr::memory_resource* host_memory() override { return &host_memory_; }
    CardArrays* arrays() override { return driver_->arrays(); }

    int network_bits() const override
    {
        return settings_.precision == Precision::automatic && driver_->facts().has_halves ? 16 : 32;
    }

    std::optional<int> numa_node() const override
    {
        std::string const& address = driver_->facts().pci_address;
        return address.empty() ? std::nullopt : numa_node_of(address);
    }

    std::unique_ptr<Workspace> new_workspace() override
    {
        auto const entered = driver_->enter();
        return std::make_unique<Exchange>(*driver_);
    }

    std::unique_ptr<Backend> load(std::shared_ptr<Plan const> plan) override
    {
        auto const entered = driver_->enter();
        std::scoped_lock const lock(card_.queueing);
        Lanes& lanes = card_.lanes.value();
        lanes.make_way();
        lanes.set_aside(frames_in_flight() * driver_->charge_footprint(charge_bytes(*plan)));
        return std::make_unique<GpuBackend>(card_, std::move(plan));
    }

  private:
    std::unique_ptr<Driver> driver_;
    DeviceSettings settings_;
    Card card_;
    RecyclingMemory host_memory_;
};

} // namespace

std::string nvidia_uuid(Bytes bytes)
{
    auto const part = [&](std::size_t first, std::size_t count) {
        return fmt::format(
            "{:02x}", fmt::join(std::span(reinterpret_cast<unsigned char const*>(bytes.data()) + first, count), ""));
    };
    return fmt::format("GPU-{}-{}-{}-{}-{}", part(0, 4), part(4, 2), part(6, 2), part(8, 2), part(10, 6));
}

std::unique_ptr<Device> open_device(std::unique_ptr<Driver> driver, DeviceSettings const& settings)
{
    return std::make_unique<GpuDevice>(std::move(driver), settings);
}

} // namespace wirespeed::gpu
