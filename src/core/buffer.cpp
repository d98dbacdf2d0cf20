#include "core/buffer.hpp"

#include "core/arithmetic.hpp"

#include <algorithm>
#include <cassert>

namespace wirespeed {

namespace {

/// The bytes to spare if we align a block ourselves, as we do on the heap. When glibc aligns one, it cuts slivers off
/// it, and a small object that settles in a sliver keeps the block from being used again: a job grows with every frame.
std::size_t slack_in([[maybe_unused]] std::pmr::memory_resource const* memory)
{
#ifdef NDEBUG // or a sanitizer may be watching the ends
    return memory == std::pmr::new_delete_resource() ? Buffer::alignment - alignof(std::max_align_t) : 0;
#else
    return 0;
#endif
}

} // namespace

Buffer::Buffer(std::size_t size, std::pmr::memory_resource* memory)
{
    if (size > 0) {
        std::size_t room = size + slack_in(memory);
        void* const block = memory->allocate(room, alignment - slack_in(memory));
        void* start = block;
        std::align(alignment, size, start, room);
        data_ = {static_cast<std::byte*>(start), Release{memory, size, block}};
    }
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

void Buffer::Release::operator()(std::byte* /*data*/) const
{
    memory->deallocate(block, size + slack_in(memory), alignment - slack_in(memory));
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
