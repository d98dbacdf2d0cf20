#pragma once

#include "core/buffer.hpp"
#include "core/owner.hpp"

#include <cuda_runtime_api.h>

#include <atomic>
#include <memory>
#include <string_view>

/// NVIDIA's runtime and libraries as a gpu::Driver. Only files with kernels go through nvcc.
namespace wirespeed::cuda {

/// Throws an Error that says what failed.
/// \param action  "copying the frame"
void check(cudaError_t status, std::string_view action);

/// Makes a card current on this thread, and puts the previous one back.
class OnDevice {
  public:
    explicit OnDevice(int index);
    OnDevice(OnDevice const&) = delete;
    OnDevice& operator=(OnDevice const&) = delete;
    ~OnDevice();

  private:
    int index_;
    int previous_ = 0;
};

/// The memory of one card, for Buffers.
class CardMemory final : public std::pmr::memory_resource {
  public:
    explicit CardMemory(int index) : index_(index) {}

    /// What its blocks take from the card.
    std::size_t bytes() const { return bytes_; }

  private:
    void* do_allocate(std::size_t size, std::size_t alignment) override;
    void do_deallocate(void* data, std::size_t size, std::size_t alignment) override;
    bool do_is_equal(memory_resource const& other) const noexcept override { return this == &other; }

    int index_;
    std::atomic<std::size_t> bytes_ = 0;
};

/// Host memory that every card can read and write directly. It is pinned with one card current, so that a thread that
/// only reads files starts no context on another.
class PinnedMemory final : public std::pmr::memory_resource {
  public:
    explicit PinnedMemory(int index) : index_(index) {}

  private:
    void* do_allocate(std::size_t size, std::size_t alignment) override;
    void do_deallocate(void* data, std::size_t size, std::size_t alignment) override;
    bool do_is_equal(memory_resource const& other) const noexcept override { return this == &other; }

    int index_;
};

} // namespace wirespeed::cuda
