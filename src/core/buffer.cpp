#include "core/buffer.hpp"

#include "core/arithmetic.hpp"

#include <algorithm>
#include <cassert>

namespace wirespeed {

Buffer::Buffer(std::size_t size, std::pmr::memory_resource* memory)
    : data_(size > 0 ? static_cast<std::byte*>(memory->allocate(size, alignment)) : nullptr, Release{memory, size})
{
}

Buffer Buffer::copy_of(Bytes source, std::pmr::memory_resource* memory)
{
    Buffer copy(source.size(), memory);
    std::ranges::copy(source, copy.data());
    return copy;
}

void Buffer::reserve(std::size_t size, std::pmr::memory_resource* memory)
{
    if (size > this->size()) {
        data_.reset(); // first, so that the two never exist together
        *this = Buffer(size, memory);
    }
}

void Buffer::Release::operator()(std::byte* data) const
{
    memory->deallocate(data, size, alignment);
}

RecyclingMemory::RecyclingMemory(std::pmr::memory_resource* upstream) : upstream_(upstream) {}

RecyclingMemory::~RecyclingMemory()
{
    for (Block const& block : blocks_) {
        assert(!block.in_use);
        upstream_->deallocate(block.data, block.size, Buffer::alignment);
    }
}

void* RecyclingMemory::do_allocate(std::size_t size, [[maybe_unused]] std::size_t alignment)
{
    assert(alignment <= Buffer::alignment);
    std::unique_lock lock(mutex_);
    auto const fitting = std::ranges::find_if(blocks_, [&](Block const& b) { return !b.in_use && b.size >= size; });
    if (fitting != blocks_.end()) {
        fitting->in_use = true;
        return fitting->data;
    }
    if (auto const too_small = std::ranges::find(blocks_, false, &Block::in_use); too_small != blocks_.end()) {
        upstream_->deallocate(too_small->data, too_small->size, Buffer::alignment);
        blocks_.erase(too_small);
    }
    lock.unlock();

    constexpr std::size_t granule = 1U << 20U; // so that a slightly longer frame still fits
    std::size_t const capacity = round_up(size, granule);
    void* const data = upstream_->allocate(capacity, Buffer::alignment);
    lock.lock();
    blocks_.push_back({data, capacity, true});
    return data;
}

void RecyclingMemory::do_deallocate(void* data, std::size_t /*size*/, std::size_t /*alignment*/)
{
    std::scoped_lock const lock(mutex_);
    std::ranges::find(blocks_, data, &Block::data)->in_use = false;
}

} // namespace wirespeed
