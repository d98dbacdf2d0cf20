#pragma once

#include "core/owner.hpp"

#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>

/// Any vendor's OpenCL 1.2 as a gpu::Driver. The data of a Buffer on the card is its cl_mem.
namespace wirespeed::opencl {

/// Throws an Error that says what failed.
/// \param action  "copying the frame"
void check(cl_int status, std::string_view action);

/// Returns `create(arguments..., &status)`, once the status has been checked.
template <class Create, class... Arguments>
auto created(std::string_view action, Create create, Arguments... arguments)
{
    cl_int status = CL_SUCCESS;
    auto const handle = create(arguments..., &status);
    check(status, action);
    return handle;
}

using Context = Owner<cl_context, clReleaseContext>;
using CommandQueue = Owner<cl_command_queue, clReleaseCommandQueue>;
using Memory = Owner<cl_mem, clReleaseMemObject>;

/// All zeros if the device does not tell.
template <class Value>
Value property(cl_device_id device, cl_device_info name)
{
    Value value{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): some values are handles
    return clGetDeviceInfo(device, name, sizeof value, &value, nullptr) == CL_SUCCESS ? value : Value{};
}

/// What `query(size, data, &size_needed)` gives, without its terminator.
template <class Query>
std::string text_of(Query const& query)
{
    std::size_t size = 0;
    query(0, nullptr, &size);
    std::string text(size, '\0');
    query(size, text.data(), nullptr);
    return text.substr(0, text.find('\0'));
}

std::string text_property(cl_device_id device, cl_device_info name);

/// A device, with a context of its own.
struct Card {
    explicit Card(cl_device_id id);

    /// In order, and timed.
    CommandQueue new_queue() const;

    cl_device_id device;
    Context context;
};

} // namespace wirespeed::opencl
