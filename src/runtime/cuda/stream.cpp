#include "runtime/cuda/stream.hpp"

#include "runtime/cuda/kernel_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

namespace wirespeed::cuda {
namespace {

/// Whether the current card's code for a kernel has `await_earlier_kernel` in it, and a graph can hold such a launch.
bool starts_early(void const* kernel)
{
    constexpr int first_version = 12030;
    int card = 0;
    cuda::check(cudaGetDevice(&card), "asking for the current card");
    thread_local std::map<int, bool> known; // by card, since all kernels are compiled alike
    if (!known.contains(card)) {
        int driver = 0;
        cudaFuncAttributes code{};
        cuda::check(cudaDriverGetVersion(&driver), "asking about the driver");
        cuda::check(cudaFuncGetAttributes(&code, kernel), "loading a kernel");
        known[card] = code.ptxVersion >= 90 && std::min(driver, CUDART_VERSION) >= first_version;
    }
    return known[card];
}

} // namespace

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

void Event::wait_eagerly()
{
    Clock::time_point const end = Clock::now() + std::chrono::milliseconds(2); // to wake up takes about 0.1
    while (cudaEventQuery(event_.get()) == cudaErrorNotReady && Clock::now() < end) {
    }
    wait();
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
    start_kernel(get(), find_kernel(launch.kernel, launch.is_half), launch);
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

void start_kernel(cudaStream_t stream, void const* kernel, gpu::Launch const& launch)
{
    std::array<void const*, 3> arguments = {&launch.arena, &launch.other, launch.arguments.data()};
    cudaLaunchAttribute early{.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                              .val = {.programmaticStreamSerializationAllowed = 1}};
    cudaLaunchConfig_t const config{dim3(launch.grid.rows, launch.grid.parts),
                                    dim3(launch.grid.threads),
                                    launch.grid.shared_bytes,
                                    stream,
                                    &early,
                                    starts_early(kernel) ? 1U : 0U};
    if (cudaError_t const status = cudaLaunchKernelExC(&config, kernel, const_cast<void**>(arguments.data()));
        status != cudaSuccess) {
        check(status, fmt::format("starting the kernel {}", launch.kernel));
    }
}

void copy_2d(cudaStream_t stream, void const* source, void* target, gpu::Copy2d shape)
{
    check(shape.is_dense() ? cudaMemcpyAsync(target, source, shape.bytes(), cudaMemcpyDefault, stream)
                           : cudaMemcpy2DAsync(target, shape.line_bytes, source, shape.source_pitch, shape.line_bytes,
                                               shape.lines, cudaMemcpyDefault, stream),
          "copying an array");
}

} // namespace wirespeed::cuda
