#pragma once

#include "runtime/gpu/driver.hpp"
#include "runtime/opencl/runtime.hpp"

#include <atomic>
#include <map>
#include <mutex>

namespace wirespeed::opencl {

class CardMemory final : public std::pmr::memory_resource {
  public:
    explicit CardMemory(Card const& card) : card_(card) {}

    std::size_t bytes() const { return bytes_; }

  private:
    void* do_allocate(std::size_t size, std::size_t alignment) override;
    void do_deallocate(void* data, std::size_t size, std::size_t alignment) override;
    bool do_is_equal(memory_resource const& other) const noexcept override { return this == &other; }

    Card const& card_;
    std::atomic<std::size_t> bytes_ = 0;
};

/// Buffers that the driver allocates on the host, kept mapped. That is how OpenCL gives pinned memory.
class PinnedMemory final : public std::pmr::memory_resource {
  public:
    explicit PinnedMemory(Card const& card) : card_(card), queue_(card.new_queue()) {}

    bool holds(void const* data) const;

  private:
    struct Block {
        Memory buffer;
        std::size_t size;
    };

    void* do_allocate(std::size_t size, std::size_t alignment) override;
    void do_deallocate(void* data, std::size_t size, std::size_t alignment) override;
    bool do_is_equal(memory_resource const& other) const noexcept override { return this == &other; }

    Card const& card_;
    CommandQueue queue_;
    mutable std::mutex mutex_;
    std::map<std::uintptr_t, Block, std::greater<>> blocks_; ///< by their first address
};

/// Kernels cannot reach the host's memory, so the result is fetched once its size is known.
std::unique_ptr<gpu::ResultBuffer> new_result_buffer(Card const& card, PinnedMemory& pinned);

} // namespace wirespeed::opencl
