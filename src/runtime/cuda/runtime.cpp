#include "runtime/cuda/runtime.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"

namespace wirespeed::cuda {
namespace {

std::size_t footprint(std::size_t size)
{
    constexpr std::size_t page = 2U << 20U;
    return size > page / 2 ? round_up(size, page) : size;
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

void* CardMemory::do_allocate(std::size_t size, std::size_t /*alignment*/)
{
    OnDevice const current(index_);
    void* data = nullptr;
    check(cudaMalloc(&data, size), fmt::format("allocating {} MiB of GPU memory (see --gpu-memory)", size >> 20U));
    bytes_ += footprint(size);
    return data;
}

void CardMemory::do_deallocate(void* data, std::size_t size, std::size_t /*alignment*/)
{
    cudaFree(data);
    bytes_ -= footprint(size);
}

void* PinnedMemory::do_allocate(std::size_t size, std::size_t /*alignment*/)
{
    OnDevice const current(index_);
    void* data = nullptr;
    check(cudaHostAlloc(&data, size, cudaHostAllocPortable | cudaHostAllocMapped),
          fmt::format("allocating {} MiB of pinned host memory", size >> 20U));
    return data;
}

void PinnedMemory::do_deallocate(void* data, std::size_t /*size*/, std::size_t /*alignment*/)
{
    cudaFreeHost(data);
}

} // namespace wirespeed::cuda
