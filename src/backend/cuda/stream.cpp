#include "backend/cuda/stream.hpp"

#include "backend/cuda/kernel_table.hpp"

#include <fmt/format.h>

#include <array>

namespace wirespeed::cuda {

Marker::Marker()
{
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventBlockingSync), "creating an event");
    event_.reset(event);
}

void Marker::wait()
{
    check(cudaEventSynchronize(event_.get()), "processing the frame");
}

Clock::duration Marker::since(gpu::Marker const& earlier) const
{
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, static_cast<Marker const&>(earlier).event_.get(), event_.get()),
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

void Stream::clear(gpu::Place target, std::size_t bytes)
{
    check(cudaMemsetAsync(address(target), 0, bytes, get()), "clearing an array");
}

void Stream::copy(gpu::Place source, gpu::Place target, std::size_t bytes)
{
    copy_strip(get(), address(source), address(target), {bytes});
}

void Stream::send(void const* source, gpu::Place target, gpu::Strip strip)
{
    copy_strip(get(), source, address(target), strip);
}

void Stream::fetch(gpu::Place source, void* target, gpu::Strip strip)
{
    copy_strip(get(), address(source), target, strip);
}

void Stream::mark(gpu::Marker& marker)
{
    check(cudaEventRecord(static_cast<Marker&>(marker).event_.get(), get()), "recording an event");
}

void Stream::await(gpu::Marker const& marker)
{
    check(cudaStreamWaitEvent(get(), static_cast<Marker const&>(marker).event_.get()), "joining two streams");
}

void Stream::synchronise()
{
    check(cudaStreamSynchronize(get()), "processing the frame");
}

void copy_strip(cudaStream_t stream, void const* source, void* target, gpu::Strip strip)
{
    check(strip.is_dense() ? cudaMemcpyAsync(target, source, strip.bytes(), cudaMemcpyDefault, stream)
                           : cudaMemcpy2DAsync(target, strip.line_bytes, source, strip.source_pitch, strip.line_bytes,
                                               strip.lines, cudaMemcpyDefault, stream),
          "copying an array");
}

} // namespace wirespeed::cuda
