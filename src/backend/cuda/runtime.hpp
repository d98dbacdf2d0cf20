#pragma once

#include "core/buffer.hpp"

#include <cuda_runtime_api.h>

#include <memory>
#include <span>
#include <string_view>
#include <type_traits>

/// The CUDA back end. Frames take turns on a few streams, so copies overlap with other frames' kernels.
/// Only files with kernels go through nvcc.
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

/// The current card's memory, for Buffers.
std::pmr::memory_resource* device_memory();

/// All that the process holds of `device_memory()`.
std::size_t allocated_bytes();

/// What an allocation of `size` takes from the card.
std::size_t footprint(std::size_t size);

/// Host memory that every card can read and write directly.
std::pmr::memory_resource* pinned_memory();

/// A copy on the current card, complete on return.
Buffer upload(Bytes bytes);

template <class T>
Buffer upload(std::vector<T> const& values)
{
    return upload(std::as_bytes(std::span(values)));
}

template <auto Destroy>
struct Destroyer {
    void operator()(auto* handle) const { Destroy(handle); }
};

/// Owns an opaque pointer of one of NVIDIA's libraries.
template <class Handle, auto Destroy>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

using Stream = Owner<cudaStream_t, cudaStreamDestroy>;
using DeviceEvent = Owner<cudaEvent_t, cudaEventDestroy>;

Stream new_stream();

/// Waiting for it sleeps rather than spins.
DeviceEvent new_event();

} // namespace wirespeed::cuda
