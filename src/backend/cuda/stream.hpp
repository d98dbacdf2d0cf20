#pragma once

#include "backend/cuda/runtime.hpp"
#include "backend/gpu/stream.hpp"

namespace wirespeed::cuda {

/// Waiting for it sleeps rather than spins.
class Marker final : public gpu::Marker {
  public:
    Marker();

    void wait() override;
    Clock::duration since(gpu::Marker const& earlier) const override;

  private:
    friend class Stream;
    Owner<cudaEvent_t, cudaEventDestroy> event_;
};

class Stream final : public gpu::Stream {
  public:
    Stream();

    void launch(gpu::Launch const& launch) override;
    void clear(gpu::Place target, std::size_t bytes) override;
    void copy(gpu::Place source, gpu::Place target, std::size_t bytes) override;
    void send(void const* source, gpu::Place target, gpu::Strip strip) override;
    void fetch(gpu::Place source, void* target, gpu::Strip strip) override;
    void mark(gpu::Marker& marker) override;
    void await(gpu::Marker const& marker) override;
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
T* address(gpu::Place place)
{
    return reinterpret_cast<T*>(static_cast<std::byte*>(place.buffer) + place.offset);
}

/// Queues a copy between any two memories.
void copy_strip(cudaStream_t stream, void const* source, void* target, gpu::Strip strip);

} // namespace wirespeed::cuda
