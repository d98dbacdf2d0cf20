#include "runtime/cuda/stream.hpp"

#include "runtime/cuda/kernel_table.hpp"

#include <fmt/format.h>

#include <array>

namespace wirespeed::cuda {

Event::Event()
{
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventBlockingSync), "creating an event");
    event_.reset(event);
}

void Event::wait()
{
    check(cudaEventSynchronize(event_.get()), "processing the frame");
}

Clock::duration Event::since(gpu::Event const& earlier) const
{
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, static_cast<Event const&>(earlier).event_.get(), event_.get()),
          "timing a stage");
    return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<float, std::milli>(milliseconds));
}

Stream::Stream()
{
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    stream_.reset(stream);
}

void Stream::launch(gpu::Launch const& launch)
{
    std::array<void const*, 3> arguments = {&launch.arena, &launch.other, launch.arguments.data()};
    cudaError_t const status = cudaLaunchKernel(find_kernel(launch.kernel, launch.is_half),
                                                dim3(launch.grid.rows, launch.grid.parts), dim3(launch.grid.threads),
                                                const_cast<void**>(arguments.data()), launch.grid.shared_bytes, get());
    if (status != cudaSuccess) {
        check(status, fmt::format("starting the kernel {}", launch.kernel));
    }
}

void Stream::clear(gpu::Address target, std::size_t bytes)
{
    check(cudaMemsetAsync(address(target), 0, bytes, get()), "clearing an array");
}

void Stream::copy(gpu::Address source, gpu::Address target, std::size_t bytes)
{
    copy_2d(get(), address(source), address(target), {bytes});
}

void Stream::send(void const* source, gpu::Address target, gpu::Copy2d shape)
{
    copy_2d(get(), source, address(target), shape);
}

void Stream::fetch(gpu::Address source, void* target, gpu::Copy2d shape)
{
    copy_2d(get(), address(source), target, shape);
}

void Stream::record(gpu::Event& event)
{
    check(cudaEventRecord(static_cast<Event&>(event).event_.get(), get()), "recording an event");
}

void Stream::wait_for(gpu::Event const& event)
{
    check(cudaStreamWaitEvent(get(), static_cast<Event const&>(event).event_.get()), "joining two streams");
}

void Stream::synchronise()
{
    check(cudaStreamSynchronize(get()), "processing the frame");
}

void copy_2d(cudaStream_t stream, void const* source, void* target, gpu::Copy2d shape)
{
    check(shape.is_dense() ? cudaMemcpyAsync(target, source, shape.bytes(), cudaMemcpyDefault, stream)
                           : cudaMemcpy2DAsync(target, shape.line_bytes, source, shape.source_pitch, shape.line_bytes,
                                               shape.lines, cudaMemcpyDefault, stream),
          "copying an array");
}

} // namespace wirespeed::cuda
