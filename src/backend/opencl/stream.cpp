#include "backend/opencl/stream.hpp"

#include <array>

namespace wirespeed::opencl {
namespace {

using Corner = std::array<std::size_t, 3>;

} // namespace

void Marker::wait()
{
    if (cl_event event = event_.get()) {
        check(clWaitForEvents(1, &event), "processing the frame");
    }
}

Clock::duration Marker::since(gpu::Marker const& earlier) const
{
    return time() - static_cast<Marker const&>(earlier).time();
}

std::chrono::nanoseconds Marker::time() const
{
    cl_event event = event_.get();
    check(clWaitForEvents(1, &event), "timing a stage"); // a driver may note an event later than those after it
    cl_ulong end = 0;
    check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr), "timing a stage");
    return std::chrono::nanoseconds(end);
}

void Stream::clear(gpu::Place target, std::size_t bytes)
{
    cl_uint const zero = 0;
    check(clEnqueueFillBuffer(get(), buffer_of(target), &zero, sizeof zero, target.offset, bytes, 0, nullptr, nullptr),
          "clearing an array");
}

void Stream::copy(gpu::Place source, gpu::Place target, std::size_t bytes)
{
    check(clEnqueueCopyBuffer(get(), buffer_of(source), buffer_of(target), source.offset, target.offset, bytes, 0,
                              nullptr, nullptr),
          "copying an array");
}

void Stream::send(void const* source, gpu::Place target, gpu::Strip strip)
{
    check(strip.is_dense() ? clEnqueueWriteBuffer(get(), buffer_of(target), CL_FALSE, target.offset, strip.bytes(),
                                                  source, 0, nullptr, nullptr)
                           : clEnqueueWriteBufferRect(
                                 get(), buffer_of(target), CL_FALSE,
                                 Corner{target.offset % strip.line_bytes, target.offset / strip.line_bytes}.data(),
                                 Corner{}.data(), Corner{strip.line_bytes, strip.lines, 1}.data(), strip.line_bytes, 0,
                                 strip.source_pitch, 0, source, 0, nullptr, nullptr),
          "sending an array");
}

void Stream::fetch(gpu::Place source, void* target, gpu::Strip strip)
{
    check(strip.is_dense() ? clEnqueueReadBuffer(get(), buffer_of(source), CL_FALSE, source.offset, strip.bytes(),
                                                 target, 0, nullptr, nullptr)
                           : clEnqueueReadBufferRect(
                                 get(), buffer_of(source), CL_FALSE,
                                 Corner{source.offset % strip.source_pitch, source.offset / strip.source_pitch}.data(),
                                 Corner{}.data(), Corner{strip.line_bytes, strip.lines, 1}.data(), strip.source_pitch,
                                 0, strip.line_bytes, 0, target, 0, nullptr, nullptr),
          "fetching an array");
}

// Drivers need not time OpenCL's own markers, so this is a kernel that does nothing.
void Stream::mark(gpu::Marker& marker)
{
    gpu::Offset const nothing = 0;
    cl_event event = nullptr;
    kernels_.launch(get(), {"mark", false, {1, 1, 1}, nullptr, nullptr, std::as_bytes(std::span(&nothing, 1))}, &event);
    static_cast<Marker&>(marker).event_.reset(event);
    check(clFlush(get()), "starting the queue");
}

void Stream::await(gpu::Marker const& marker)
{
    if (cl_event event = static_cast<Marker const&>(marker).event_.get()) {
        check(clEnqueueBarrierWithWaitList(get(), 1, &event, nullptr), "joining two queues");
    }
}

} // namespace wirespeed::opencl
