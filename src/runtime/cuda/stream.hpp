#pragma once

#include "runtime/cuda/runtime.hpp"
#include "runtime/gpu/stream.hpp"

namespace wirespeed::cuda {

class Event final : public gpu::Event {
  public:
    Event();

    void wait() override;
    void wait_eagerly() override;
    Clock::duration since(gpu::Event const& earlier) const override;

  private:
    friend class Stream;
    Owner<cudaEvent_t, cudaEventDestroy> event_;
};

class Stream final : public gpu::Stream {
  public:
    Stream();

    void launch(gpu::Launch const& launch) override;
    void copy(gpu::Address source, gpu::Address target, std::size_t bytes) override;
    void send(void const* source, gpu::Address target, gpu::Copy2d shape) override;
    void fetch(gpu::Address source, void* target, gpu::Copy2d shape) override;
    void record(gpu::Event& event) override;
    void wait_for(gpu::Event const& event) override;
    void synchronise() override;

    cudaStream_t get() const { return stream_.get(); }

  private:
    Owner<cudaStream_t, cudaStreamDestroy> stream_;
};

inline cudaStream_t native(gpu::Stream const& stream)
{
    return static_cast<Stream const&>(stream).get();
}

template <class T = std::byte>
T* address(gpu::Address place)
{
    return reinterpret_cast<T*>(static_cast<std::byte*>(place.buffer) + place.offset);
}

/// Queues a kernel that takes what a KERNEL does, and begins with `await_earlier_kernel`.
void start_kernel(cudaStream_t stream, void const* kernel, gpu::Launch const& launch);

/// Queues a copy between any two memories.
void copy_2d(cudaStream_t stream, void const* source, void* target, gpu::Copy2d shape);

} // namespace wirespeed::cuda
