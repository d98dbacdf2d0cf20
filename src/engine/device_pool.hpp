#pragma once

#include "core/topology.hpp"
#include "engine/device_queue.hpp"
#include "runtime/device.hpp"

#include <deque>
#include <map>
#include <mutex>

namespace wirespeed {

/// Shares whole frames among devices. As a memory resource it gives the host memory that they read fastest, spread
/// among them; a frame in such memory goes to a device on the same NUMA node. Thread-safe.
class DevicePool final : public std::pmr::memory_resource {
  public:
    /// One frame's stay on one device.
    class Turn {
      public:
        /// \param card  as `Samples::card` has it
        Turn(DevicePool& pool, void const* samples, int card = -1);
        Turn(Turn const&) = delete;
        Turn& operator=(Turn const&) = delete;
        ~Turn();

        int index() const { return index_; }
        /// Keeps this thread to the device's NUMA node, for as long as the result lives.
        [[nodiscard]] std::shared_ptr<void> bind_thread() const { return pool_.bind_to(pool_.members_[index_]); }

      private:
        DevicePool& pool_;
        int index_;
    };

    /// \param topology  if not given, this machine's
    DevicePool(std::vector<std::unique_ptr<Device>> devices, Threads& threads, std::optional<Topology> topology = {});

    int size() const { return static_cast<int>(members_.size()); }
    Device& operator[](int index) const { return *members_[index].device; }
    DeviceQueue& queue(int index) { return members_[index].queue; }

    /// Refuses a card that is not among the devices.
    CardArrays& arrays_on(int card) const;

  private:
    struct Member {
        Member(std::unique_ptr<Device> given, Threads& threads)
            : device(std::move(given)), node(device->numa_node()), queue(*device, threads)
        {
        }

        bool is_card(int card) const { return device->arrays() != nullptr && device->arrays()->card() == card; }

        std::unique_ptr<Device> device;
        std::optional<int> node;
        DeviceQueue queue;
        int frames = 0;  ///< on it now
        int buffers = 0; ///< of its host memory in use
        long turns = 0;  ///< so far
    };
    struct Block {
        std::size_t size;
        int member;
    };

    int admit(void const* samples, int card);
    std::shared_ptr<void> bind_to(Member const& member) const;

    void* do_allocate(std::size_t size, std::size_t alignment) override;
    void do_deallocate(void* data, std::size_t size, std::size_t alignment) override;
    bool do_is_equal(memory_resource const& other) const noexcept override { return this == &other; }

    std::deque<Member> members_;
    std::optional<Topology> topology_;
    std::mutex mutex_;
    std::map<std::uintptr_t, Block, std::greater<>> blocks_; ///< by address
};

} // namespace wirespeed
