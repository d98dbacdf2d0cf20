#include "runtime/opencl/memory.hpp"

#include <fmt/format.h>

namespace wirespeed::opencl {
namespace {

cl_mem new_buffer(Card const& card, cl_mem_flags flags, std::size_t size)
{
    return created(fmt::format("allocating {} MiB", size >> 20U), clCreateBuffer, card.context.get(),
                   CL_MEM_READ_WRITE | flags, size, nullptr);
}

/// NVIDIA's driver backs the standard kind with as much of the card's memory, so there it is asked in its own words.
cl_mem new_host_buffer(Card const& card, std::size_t size)
{
    using Create = cl_mem (*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
    constexpr cl_bitfield on_host = 1; // CL_MEM_LOCATION_HOST_NV
    auto* const platform = property<cl_platform_id>(card.device, CL_DEVICE_PLATFORM);
    auto const create =
        reinterpret_cast<Create>(clGetExtensionFunctionAddressForPlatform(platform, "clCreateBufferNV"));
    cl_mem buffer =
        create != nullptr ? create(card.context.get(), CL_MEM_READ_WRITE, on_host, size, nullptr, nullptr) : nullptr;
    return buffer != nullptr ? buffer : new_buffer(card, CL_MEM_ALLOC_HOST_PTR, size);
}

class FetchedResult final : public gpu::ResultBuffer {
  public:
    FetchedResult(Card const& card, PinnedMemory& pinned) : memory_(card), pinned_(pinned), queue_(card.new_queue()) {}

    gpu::Address reserve(std::size_t bytes) override
    {
        on_card_.reserve(bytes, &memory_);
        return {on_card_.data()};
    }

    std::byte const* fetch(std::size_t bytes) override
    {
        constexpr std::size_t granule = 4U << 20U; // so that a slightly busier frame still fits
        on_host_.reserve(round_up(bytes, granule), &pinned_);
        check(clEnqueueReadBuffer(queue_.get(), on_card_.as<_cl_mem>(), CL_TRUE, 0, bytes, on_host_.data(), 0, nullptr,
                                  nullptr),
              "fetching the result");
        return on_host_.data();
    }

  private:
    CardMemory memory_;
    PinnedMemory& pinned_;
    CommandQueue queue_; ///< its own, since later frames are in the lanes by then
    Buffer on_card_;
    Buffer on_host_;
};

} // namespace

void* CardMemory::do_allocate(std::size_t size, std::size_t /*alignment*/)
{
    cl_mem buffer = new_buffer(card_, 0, size);
    bytes_ += size;
    return buffer;
}

void CardMemory::do_deallocate(void* data, std::size_t size, std::size_t /*alignment*/)
{
    clReleaseMemObject(static_cast<cl_mem>(data));
    bytes_ -= size;
}

bool PinnedMemory::holds(void const* data) const
{
    auto const address = reinterpret_cast<std::uintptr_t>(data);
    std::scoped_lock const lock(mutex_);
    auto const block = blocks_.lower_bound(address);
    return block != blocks_.end() && address - block->first < block->second.size;
}

void* PinnedMemory::do_allocate(std::size_t size, std::size_t /*alignment*/)
{
    Memory buffer(new_host_buffer(card_, size));
    void* const data = created("pinning host memory", clEnqueueMapBuffer, queue_.get(), buffer.get(), CL_TRUE,
                               CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, nullptr, nullptr);
    std::scoped_lock const lock(mutex_);
    blocks_[reinterpret_cast<std::uintptr_t>(data)] = {std::move(buffer), size};
    return data;
}

void PinnedMemory::do_deallocate(void* data, std::size_t /*size*/, std::size_t /*alignment*/)
{
    std::scoped_lock const lock(mutex_);
    auto const block = blocks_.extract(reinterpret_cast<std::uintptr_t>(data));
    clEnqueueUnmapMemObject(queue_.get(), block.mapped().buffer.get(), data, 0, nullptr, nullptr);
    clFinish(queue_.get());
}

std::unique_ptr<gpu::ResultBuffer> new_result_buffer(Card const& card, PinnedMemory& pinned)
{
    return std::make_unique<FetchedResult>(card, pinned);
}

} // namespace wirespeed::opencl
