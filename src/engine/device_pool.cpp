#include "engine/device_pool.hpp"

#include "core/check.hpp"

#include <algorithm>

namespace wirespeed {
namespace {

/// Smaller buffers, such as lists of channels, would each tie up a frame's worth of pinned memory.
constexpr std::size_t least_for_device = 256U << 10U;

} // namespace

DevicePool::Turn::Turn(DevicePool& pool, void const* samples, int card) : pool_(pool), index_(pool.admit(samples, card))
{
}

DevicePool::Turn::~Turn()
{
    std::scoped_lock const lock(pool_.mutex_);
    --pool_.members_[index_].frames;
}

DevicePool::DevicePool(std::vector<std::unique_ptr<Device>> devices, Threads& threads, std::optional<Topology> topology)
    : topology_(std::move(topology))
{
    for (std::unique_ptr<Device>& device : devices) {
        if (members_.emplace_back(std::move(device), threads).node && !topology_) {
            topology_.emplace();
        }
    }
}

CardArrays& DevicePool::arrays_on(int card) const
{
    auto const found = std::ranges::find_if(members_, [&](Member const& member) { return member.is_card(card); });
    if (found == members_.end()) {
        refuse("the frame is on cuda:{}, but the device is {}; name that card, or move the frame to the host", card,
               members_.front().device->name());
    }
    return *found->device->arrays();
}

int DevicePool::admit(void const* samples, int card)
{
    std::scoped_lock const lock(mutex_);
    auto const address = reinterpret_cast<std::uintptr_t>(samples);
    auto const block = blocks_.lower_bound(address);
    bool const is_ours = block != blocks_.end() && address < block->first + block->second.size;
    auto const chosen = std::ranges::min_element(members_, {}, [&](Member const& member) {
        bool const is_far =
            card >= 0 ? !member.is_card(card) : is_ours && member.node != members_[block->second.member].node;
        return std::tuple(is_far, member.frames, member.turns);
    });
    ++chosen->frames;
    ++chosen->turns;
    return static_cast<int>(chosen - members_.begin());
}

std::shared_ptr<void> DevicePool::bind_to(Member const& member) const
{
    return member.node && topology_ && topology_->node_count() > 1 ? topology_->bind_thread(*member.node) : nullptr;
}

void* DevicePool::do_allocate(std::size_t size, std::size_t alignment)
{
    if (size < least_for_device) {
        return std::pmr::new_delete_resource()->allocate(size, alignment);
    }
    std::unique_lock lock(mutex_);
    auto const owner = std::ranges::min_element(
        members_, {}, [](Member const& member) { return std::pair(member.buffers, member.turns); });
    ++owner->buffers;
    lock.unlock();
    std::shared_ptr<void> const binding = bind_to(*owner);
    void* const data = owner->device->host_memory()->allocate(size, alignment);
    lock.lock();
    blocks_[reinterpret_cast<std::uintptr_t>(data)] = {size, static_cast<int>(owner - members_.begin())};
    return data;
}

void DevicePool::do_deallocate(void* data, std::size_t size, std::size_t alignment)
{
    if (size < least_for_device) {
        std::pmr::new_delete_resource()->deallocate(data, size, alignment);
        return;
    }
    std::scoped_lock const lock(mutex_);
    Member& owner = members_[blocks_.extract(reinterpret_cast<std::uintptr_t>(data)).mapped().member];
    --owner.buffers;
    owner.device->host_memory()->deallocate(data, size, alignment);
}

} // namespace wirespeed
