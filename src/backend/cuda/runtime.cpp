#include "backend/cuda/runtime.hpp"

#include "core/check.hpp"

namespace wirespeed::cuda {
namespace {

class CudaMemory final : public std::pmr::memory_resource {
  public:
    explicit CudaMemory(bool on_host) : on_host_(on_host) {}

  private:
    void* do_allocate(std::size_t size, std::size_t /*alignment*/) override
    {
        void* data = nullptr;
        check(on_host_ ? cudaHostAlloc(&data, size, cudaHostAllocPortable | cudaHostAllocMapped)
                       : cudaMalloc(&data, size),
              fmt::format("allocating {} MiB of {} memory", size >> 20U, on_host_ ? "pinned host" : "GPU"));
        return data;
    }

    void do_deallocate(void* data, std::size_t /*size*/, std::size_t /*alignment*/) override
    {
        on_host_ ? cudaFreeHost(data) : cudaFree(data);
    }

    bool do_is_equal(memory_resource const& other) const noexcept override { return this == &other; }

    bool on_host_;
};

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
    static CudaMemory memory(false);
    return &memory;
}

std::pmr::memory_resource* pinned_memory()
{
    static CudaMemory memory(true);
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
