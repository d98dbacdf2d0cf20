#include "backend/cuda/runtime.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"

#include <atomic>
#include <map>
#include <mutex>

namespace wirespeed::cuda {
namespace {

class PinnedMemory final : public std::pmr::memory_resource {
    void* do_allocate(std::size_t size, std::size_t /*alignment*/) override
    {
        void* data = nullptr;
        check(cudaHostAlloc(&data, size, cudaHostAllocPortable | cudaHostAllocMapped),
              fmt::format("allocating {} MiB of pinned host memory", size >> 20U));
        return data;
    }
    void do_deallocate(void* data, std::size_t /*size*/, std::size_t /*alignment*/) override { cudaFreeHost(data); }
    bool do_is_equal(memory_resource const& other) const noexcept override { return this == &other; }
};

/// One card's.
class CardMemory final : public std::pmr::memory_resource {
  public:
    std::size_t bytes() const { return bytes_; }

  private:
    void* do_allocate(std::size_t size, std::size_t /*alignment*/) override
    {
        void* data = nullptr;
        check(cudaMalloc(&data, size), fmt::format("allocating {} MiB of GPU memory (see --gpu-memory)", size >> 20U));
        bytes_ += footprint(size);
        return data;
    }
    void do_deallocate(void* data, std::size_t size, std::size_t /*alignment*/) override
    {
        cudaFree(data);
        bytes_ -= footprint(size);
    }
    bool do_is_equal(memory_resource const& other) const noexcept override { return this == &other; }

    std::atomic<std::size_t> bytes_ = 0;
};

CardMemory& current_card_memory()
{
    static std::mutex mutex;
    static auto& cards = *new std::map<int, CardMemory>; // never destroyed, since static objects may hold buffers
    int index = 0;
    check(cudaGetDevice(&index), "asking for the current card");
    std::scoped_lock const lock(mutex);
    return cards[index];
}

} // namespace

void check(cudaError_t status, std::string_view action)
{
    if (status != cudaSuccess) {
        cudaGetLastError(); // or the next launch would be blamed for it
        fail("CUDA failed while {}: {}", action, cudaGetErrorString(status));
    }
}

OnDevice::OnDevice(int index) : index_(index)
{
    check(cudaGetDevice(&previous_), "asking for the current card");
    check(cudaSetDevice(index), "choosing the card");
}

OnDevice::~OnDevice()
{
    // Card 0 is also what a thread reports that never chose one, and choosing it would claim memory there.
    if (previous_ != index_ && previous_ != 0) {
        cudaSetDevice(previous_);
    }
}

std::pmr::memory_resource* device_memory()
{
    return &current_card_memory();
}

std::size_t allocated_bytes()
{
    return current_card_memory().bytes();
}

std::size_t footprint(std::size_t size)
{
    constexpr std::size_t page = 2U << 20U;
    return size > page / 2 ? round_up(size, page) : size;
}

std::pmr::memory_resource* pinned_memory()
{
    static PinnedMemory memory;
    return &memory;
}

Buffer upload(Bytes bytes)
{
    Buffer copy(bytes.size(), device_memory());
    check(cudaMemcpyAsync(copy.data(), bytes.data(), bytes.size(), cudaMemcpyHostToDevice, cudaStreamPerThread),
          "uploading the plan");
    check(cudaStreamSynchronize(cudaStreamPerThread), "uploading the plan");
    return copy;
}

Stream new_stream()
{
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    return Stream(stream);
}

DeviceEvent new_event()
{
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventBlockingSync), "creating an event");
    return DeviceEvent(event);
}

} // namespace wirespeed::cuda
