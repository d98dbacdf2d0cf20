#include "runtime/opencl/runtime.hpp"

#include "core/check.hpp"

#include <array>

namespace wirespeed::opencl {
namespace {

std::string explain(cl_int status)
{
    switch (status) {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
        return "the device is out of memory (see --gpu-memory)";
    case CL_OUT_OF_RESOURCES:
        return "the device is out of resources";
    case CL_OUT_OF_HOST_MEMORY:
        return "the host is out of memory";
    case CL_INVALID_BUFFER_SIZE:
        return "the device gives no buffer of that size";
    case CL_DEVICE_NOT_AVAILABLE:
        return "the device is not available";
    default:
        return fmt::format("status {}", status);
    }
}

} // namespace

void check(cl_int status, std::string_view action)
{
    if (status != CL_SUCCESS) {
        fail("OpenCL failed while {}: {}", action, explain(status));
    }
}

std::string text_property(cl_device_id device, cl_device_info name)
{
    return text_of([&](auto... rest) { return clGetDeviceInfo(device, name, rest...); });
}

Card::Card(cl_device_id id) : device(id)
{
    std::array<cl_context_properties, 3> const platform = {CL_CONTEXT_PLATFORM,
                                                           property<cl_context_properties>(id, CL_DEVICE_PLATFORM), 0};
    context.reset(created("opening the device", clCreateContext, platform.data(), 1, &device, nullptr, nullptr));
}

CommandQueue Card::new_queue() const
{
    return CommandQueue(
        created("creating a queue", clCreateCommandQueue, context.get(), device, CL_QUEUE_PROFILING_ENABLE));
}

} // namespace wirespeed::opencl
