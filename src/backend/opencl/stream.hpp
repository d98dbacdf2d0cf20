#pragma once

#include "backend/opencl/program.hpp"

namespace wirespeed::opencl {

class Marker final : public gpu::Marker {
  public:
    void wait() override;
    Clock::duration since(gpu::Marker const& earlier) const override;

  private:
    friend class Stream;
    std::chrono::nanoseconds time() const;

    Owner<cl_event, clReleaseEvent> event_;
};

class Stream final : public gpu::Stream {
  public:
    Stream(Card const& card, Kernels& kernels) : kernels_(kernels), queue_(card.new_queue()) {}
    ~Stream() override { clFinish(get()); }

    void launch(gpu::Launch const& launch) override { kernels_.launch(get(), launch, nullptr); }
    void clear(gpu::Place target, std::size_t bytes) override;
    void copy(gpu::Place source, gpu::Place target, std::size_t bytes) override;
    void send(void const* source, gpu::Place target, gpu::Strip strip) override;
    void fetch(gpu::Place source, void* target, gpu::Strip strip) override;
    void mark(gpu::Marker& marker) override;
    void await(gpu::Marker const& marker) override;
    void synchronise() override { check(clFinish(get()), "processing the frame"); }

    cl_command_queue get() const { return queue_.get(); }

  private:
    Kernels& kernels_;
    CommandQueue queue_;
};

inline cl_mem buffer_of(gpu::Place place)
{
    return static_cast<cl_mem>(place.buffer);
}

} // namespace wirespeed::opencl
