#include "runtime/gpu/device.hpp"

#include "core/topology.hpp"
#include "runtime/dump.hpp"
#include "runtime/gpu/lanes.hpp"
#include "runtime/gpu/recorder.hpp"
#include "runtime/gpu/staging.hpp"
#include "runtime/gpu/write_check.hpp"

#include <atomic>
#include <cstddef>
#include <mutex>
#include <ranges>

namespace wirespeed::gpu {
namespace {

/// What the back ends of one card share.
struct Card : Resources {
    std::optional<Lanes> lanes;
    std::mutex queueing;         ///< guards all of it, and the driver's kernels
    std::atomic<int> frames = 0; ///< under way
};

class GpuBackend final : public Backend {
  public:
    GpuBackend(Card& card, std::shared_ptr<Chain const> chain) : card_(card), chain_(std::move(chain))
    {
        for (auto const& step : chain_->steps) {
            for (Bytes const table : step->tables()) {
                tables_.add(table);
            }
        }
        tables_on_card_ = tables_.upload(card.driver);
    }

    void submit(FrameJob const& job, Workspace& workspace) override
    {
        auto const entered = card_.driver.enter();
        FrameShape const shape(job, chain_->ratio, true);
        auto& staging = dynamic_cast<Staging&>(workspace);
        staging.prepare(*chain_, job, shape);

        std::scoped_lock const lock(card_.queueing);
        Lanes& lanes = card_.lanes.value();
        std::shared_ptr<Recording> const recording = recordings_.get({shape, lanes.room()}, [&] {
            return std::make_shared<Recording>(card_, *chain_, tables_, shape, lanes.room());
        });
        Lane const& lane = lanes.take(recording->layout.bytes());
        Queue const queue = queue_on(*lane.stream, lane, staging);
        bool const is_watched =
            job.events != nullptr || job.dump != nullptr || card_.checks_writes || is_profiler_attached();
        bool const is_sent_ahead = !shape.is_on_card && !is_watched && card_.frames > 0;
        CopyStream* const copy_stream = is_sent_ahead ? lanes.take_copy_stream(landing_bytes(shape), lane) : nullptr;
        try {
            staging.timeline().restart(job.events, queue.stream, lane.name);
            staging.send(queue, recording->layout, copy_stream);
            if (is_watched) { // a graph would hide the steps
                run_steps(*recording, queue, job, staging.timeline());
            } else {
                int const first_steps = recording->layout.steps_using(sent_samples(shape));
                for (Command const& command : std::views::join(std::span(recording->commands).first(first_steps))) {
                    command(queue);
                }
                if (copy_stream != nullptr) {
                    queue.stream.record(*copy_stream->taken);
                }
                recording->graphs->run(queue.stream, queue.arena, [&](std::span<Stream* const> streams) {
                    run_branches(*recording, first_steps, streams, lane, staging);
                });
            }
            staging.mark_end(queue.stream);
        } catch (...) {
            queue.stream.synchronise(); // the caller is about to free what the streams still read
            if (copy_stream != nullptr) {
                copy_stream->stream->synchronise();
            }
            throw;
        }
        ++card_.frames;
    }

    /// A frame that is alone on the card has a caller who cares for its latency.
    PackedCharge wait(Workspace& workspace) override
    {
        auto const count_off = [](std::atomic<int>* frames) { --*frames; };
        std::unique_ptr<std::atomic<int>, decltype(count_off)> const at_end(&card_.frames);
        return dynamic_cast<Staging&>(workspace).wait(card_.frames == 1);
    }

  private:
    Queue queue_on(Stream& stream, Lane const& lane, Staging const& staging) const
    {
        return {stream, lane.arena.data(), tables_on_card_.data(), staging.result_buffer(),
                card_.driver.facts().block_size};
    }

    void run_branches(Recording const& recording, int first_step, std::span<Stream* const> streams, Lane const& lane,
                      Staging const& staging) const
    {
        std::unique_ptr<Event> const event = streams.size() > 1 ? card_.driver.new_event() : nullptr;
        auto const hand_over = [&](Stream& from, Stream& to) {
            from.record(*event);
            to.wait_for(*event);
        };
        Layout const& layout = recording.layout;
        for (int index = first_step; index < layout.step_count(); ++index) {
            Strand const strand = layout.strand(index);
            for (Stream* const branch : streams.subspan(1)) {
                if (strand.fork > 0 && strand.fork != layout.strand(index - 1).fork) {
                    hand_over(*streams.front(), *branch);
                }
            }
            for (Command const& command : recording.commands[index]) {
                command(queue_on(*streams[strand.branch % streams.size()], lane, staging));
            }
            for (Stream* const branch : streams.subspan(1)) {
                if (strand.fork > 0 && strand.fork != layout.strand(index + 1).fork) {
                    hand_over(*branch, *streams.front());
                }
            }
        }
    }

    /// One at a time, for those who watch.
    void run_steps(Recording const& recording, Queue const& queue, FrameJob const& job, Timeline& timeline) const
    {
        Layout const& layout = recording.layout;
        auto const read = [&](ArrayRef const& array, std::size_t start, std::size_t pitch,
                              MatrixView<std::byte> target) {
            queue.stream.fetch(
                queue.at(layout.offset(array) + start), target.data(),
                {static_cast<std::size_t>(target.columns()), static_cast<std::size_t>(target.rows()), pitch});
            queue.stream.synchronise();
        };
        for (int index = 0; index < layout.step_count(); ++index) {
            Scope const scope(job.events, layout.step(index).name());
            auto const check = card_.checks_writes ? std::optional(WriteCheck(queue, layout, index)) : std::nullopt;
            timeline.begin(scope.name());
            for (Command const& command : recording.commands[index]) {
                command(queue);
            }
            timeline.end();
            if (check) {
                check->verify();
            }
            if (job.dump != nullptr) {
                Dump dump(job, layout.shape(), read);
                layout.step(index).dump(dump);
            }
        }
    }

    Card& card_;
    std::shared_ptr<Chain const> chain_;
    Tables tables_;
    Buffer tables_on_card_;
    RecentCache<std::pair<FrameShape, std::size_t>, Recording> recordings_{128}; ///< by shape and room
};

class GpuDevice final : public Device {
  public:
    GpuDevice(std::unique_ptr<Driver> driver, DeviceSettings settings)
        : driver_(std::move(driver)), settings_(std::move(settings)), card_{{*driver_}},
          host_memory_(driver_->pinned_memory())
    {
        auto const entered = driver_->enter();
        if (settings_.gpu.is_sole_user) {
            driver_->trim();
        }
        if (settings_.model) {
            card_.network.emplace(*driver_, settings_.model, network_bits() == 16);
        }
        card_.checks_writes = settings_.gpu.checks_writes;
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
        bool const is_ours = !settings_.model || !settings_.model->runtime;
        return is_ours && settings_.precision == Precision::automatic && driver_->facts().has_halves ? 16 : 32;
    }

    std::optional<int> numa_node() const override
    {
        std::string const& address = driver_->facts().pci_address;
        return address.empty() ? std::nullopt : numa_node_of(address);
    }

    std::unique_ptr<Workspace> new_workspace() override
    {
        auto const entered = driver_->enter();
        return std::make_unique<Staging>(*driver_);
    }

    std::unique_ptr<Backend> load(std::shared_ptr<Chain const> chain) override
    {
        auto const entered = driver_->enter();
        std::scoped_lock const lock(card_.queueing);
        Lanes& lanes = card_.lanes.value();
        lanes.make_way();
        lanes.set_aside(frames_in_flight() * driver_->result_footprint(most_result_bytes(*chain)));
        return std::make_unique<GpuBackend>(card_, std::move(chain));
    }

  private:
    std::unique_ptr<Driver> driver_;
    DeviceSettings settings_;
    Card card_;
    RecyclingMemory host_memory_;
};

} // namespace

std::unique_ptr<Device> open_device(std::unique_ptr<Driver> driver, DeviceSettings const& settings)
{
    return std::make_unique<GpuDevice>(std::move(driver), settings);
}

} // namespace wirespeed::gpu
