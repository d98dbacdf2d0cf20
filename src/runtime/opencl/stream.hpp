#pragma once

#include "runtime/opencl/program.hpp"

namespace wirespeed::opencl {

class Event final : public gpu::Event {
  public:
    void wait() override;
    Clock::duration since(gpu::Event const& earlier) const override;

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
    void copy(gpu::Address source, gpu::Address target, std::size_t bytes) override;
    void send(void const* source, gpu::Address target, gpu::Copy2d shape) override;
    void fetch(gpu::Address source, void* target, gpu::Copy2d shape) override;
    void record(gpu::Event& event) override;
    void wait_for(gpu::Event const& event) override;
    void synchronise() override { check(clFinish(get()), "processing the frame"); }

    cl_command_queue get() const { return queue_.get(); }

  private:
    Kernels& kernels_;
    CommandQueue queue_;
};

inline cl_mem buffer_of(gpu::Address place)
{
    return static_cast<cl_mem>(place.buffer);
}

} // namespace wirespeed::opencl
