#include "runtime/opencl/stream.hpp"

#include "runtime/opencl/arguments.hpp"

#include <array>

namespace wirespeed::opencl {
namespace {

using Corner = std::array<std::size_t, 3>;

} // namespace

void Event::wait()
{
    if (cl_event event = event_.get()) {
        check(clWaitForEvents(1, &event), "processing the frame");
    }
}

Clock::duration Event::since(gpu::Event const& earlier) const
{
    return time() - static_cast<Event const&>(earlier).time();
}

std::chrono::nanoseconds Event::time() const
{
    cl_event event = event_.get();
    check(clWaitForEvents(1, &event), "timing a stage"); // a driver may note an event later than those after it
    cl_ulong end = 0;
    check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr), "timing a stage");
    return std::chrono::nanoseconds(end);
}

void Stream::copy(gpu::Address source, gpu::Address target, std::size_t bytes)
{
    check(clEnqueueCopyBuffer(get(), buffer_of(source), buffer_of(target), source.offset, target.offset, bytes, 0,
                              nullptr, nullptr),
          "copying an array");
}

void Stream::send(void const* source, gpu::Address target, gpu::Copy2d shape)
{
    check(shape.is_dense() ? clEnqueueWriteBuffer(get(), buffer_of(target), CL_FALSE, target.offset, shape.bytes(),
                                                  source, 0, nullptr, nullptr)
                           : clEnqueueWriteBufferRect(
                                 get(), buffer_of(target), CL_FALSE,
                                 Corner{target.offset % shape.line_bytes, target.offset / shape.line_bytes}.data(),
                                 Corner{}.data(), Corner{shape.line_bytes, shape.lines, 1}.data(), shape.line_bytes, 0,
                                 shape.source_pitch, 0, source, 0, nullptr, nullptr),
          "sending an array");
}

void Stream::fetch(gpu::Address source, void* target, gpu::Copy2d shape)
{
    check(shape.is_dense() ? clEnqueueReadBuffer(get(), buffer_of(source), CL_FALSE, source.offset, shape.bytes(),
                                                 target, 0, nullptr, nullptr)
                           : clEnqueueReadBufferRect(
                                 get(), buffer_of(source), CL_FALSE,
                                 Corner{source.offset % shape.source_pitch, source.offset / shape.source_pitch}.data(),
                                 Corner{}.data(), Corner{shape.line_bytes, shape.lines, 1}.data(), shape.source_pitch,
                                 0, shape.line_bytes, 0, target, 0, nullptr, nullptr),
          "fetching an array");
}

// Drivers need not time OpenCL's own markers, so this is a kernel that does nothing.
void Stream::record(gpu::Event& event)
{
    gpu::Offset const nothing = 0;
    cl_event made = nullptr;
    kernels_.launch(get(),
                    {gpu::do_nothing.name, false, {1, 1, 1}, nullptr, nullptr, std::as_bytes(std::span(&nothing, 1))},
                    &made);
    static_cast<Event&>(event).event_.reset(made);
    check(clFlush(get()), "starting the queue");
}

void Stream::wait_for(gpu::Event const& event)
{
    if (cl_event awaited = static_cast<Event const&>(event).event_.get()) {
        check(clEnqueueBarrierWithWaitList(get(), 1, &awaited, nullptr), "joining two queues");
    }
}

} // namespace wirespeed::opencl
