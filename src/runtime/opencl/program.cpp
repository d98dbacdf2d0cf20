#include "runtime/opencl/program.hpp"

#include "core/check.hpp"
#include "core/grid.hpp"
#include "io/disk_cache.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace wirespeed::opencl {
namespace {

std::string_view const kernel_source = // too long to be measured as it is compiled
#include <kernel_source.inc>
    ;

cl_int build_for(Card const& card, Program const& program, std::string const& options)
{
    return clBuildProgram(program.get(), 1, &card.device, options.c_str(), nullptr, nullptr);
}

/// Null if the driver will not have it.
Program from_binary(Card const& card, std::string const& binary, std::string const& options)
{
    std::size_t const size = binary.size();
    auto const* data = reinterpret_cast<unsigned char const*>(binary.data());
    Program program(clCreateProgramWithBinary(card.context.get(), 1, &card.device, &size, &data, nullptr, nullptr));
    return program && build_for(card, program, options) == CL_SUCCESS ? std::move(program) : nullptr;
}

Program from_source(Card const& card, std::string_view source, std::string const& options)
{
    char const* text = source.data();
    std::size_t const size = source.size();
    Program program(created("reading a program", clCreateProgramWithSource, card.context.get(), 1, &text, &size));
    if (cl_int const status = build_for(card, program, options); status != CL_SUCCESS) {
        fail("OpenCL cannot compile the kernels for {} (status {}): {}", text_property(card.device, CL_DEVICE_NAME),
             status, text_of([&](auto... rest) {
                 return clGetProgramBuildInfo(program.get(), card.device, CL_PROGRAM_BUILD_LOG, rest...);
             }));
    }
    return program;
}

/// Empty if the driver gives none.
std::string binary_of(Program const& program)
{
    std::size_t size = 0;
    clGetProgramInfo(program.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
    std::string binary(size, '\0');
    char* data = binary.data();
    return clGetProgramInfo(program.get(), CL_PROGRAM_BINARIES, sizeof data, &data, nullptr) == CL_SUCCESS ? binary
                                                                                                           : "";
}

} // namespace

Program build_program(Card const& card, std::string_view source, std::string const& options)
{
    CacheEntry const entry("opencl-1", fmt::format("{}\n{}\n{}\n{}\n{}", text_property(card.device, CL_DEVICE_NAME),
                                                   text_property(card.device, CL_DEVICE_VERSION),
                                                   text_property(card.device, CL_DRIVER_VERSION), options, source));
    if (std::optional<std::string> const binary = entry.read()) {
        if (Program program = from_binary(card, *binary, options)) {
            return program;
        }
    }
    Program program = from_source(card, source, options);
    if (std::string const binary = binary_of(program); !binary.empty()) {
        entry.write(binary);
    }
    return program;
}

Kernels::Kernels(Card const& card, int most_threads)
    : block_size_(most_threads),
      takes_turns_((property<cl_device_type>(card.device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0)
{
    while (build(card) < static_cast<std::size_t>(block_size_)) {
        block_size_ /= 2;
        if (block_size_ < gpu::octet_size) {
            fail("the kernels do not fit the work groups of {}", text_property(card.device, CL_DEVICE_NAME));
        }
    }
}

std::size_t Kernels::build(Card const& card)
{
    Program const program =
        build_program(card, kernel_source,
                      fmt::format("-cl-std=CL1.2 -w -Dblock_size={} -Dticks_per_slice={} -Dslices_per_word={}",
                                  block_size_, ticks_per_slice, slices_per_word));
    cl_uint count = 0;
    check(clCreateKernelsInProgram(program.get(), 0, nullptr, &count), "listing the kernels");
    std::vector<cl_kernel> kernels(count);
    check(clCreateKernelsInProgram(program.get(), count, kernels.data(), nullptr), "listing the kernels");

    std::size_t fewest = block_size_;
    for (cl_kernel kernel : kernels) {
        kernels_[text_of([&](auto... rest) { return clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, rest...); })]
            .handle.reset(kernel);
        std::size_t threads = fewest;
        clGetKernelWorkGroupInfo(kernel, card.device, CL_KERNEL_WORK_GROUP_SIZE, sizeof threads, &threads, nullptr);
        fewest = std::min(fewest, threads);
    }
    return fewest;
}

void Kernels::launch(cl_command_queue queue, gpu::Launch const& launch, cl_event* event)
{
    gpu::Grid const& grid = launch.grid;
    std::array<std::size_t, 2> const block = {static_cast<std::size_t>(grid.threads), 1};
    std::array<std::size_t, 2> const whole = {block[0] * grid.rows, static_cast<std::size_t>(grid.parts)};
    auto& [handle, last_launch] = kernels_.find(launch.kernel)->second;
    cl_kernel kernel = handle.get();

    std::scoped_lock const lock(mutex_);
    std::array const statuses = {clSetKernelArg(kernel, 0, sizeof launch.arena, &launch.arena),
                                 clSetKernelArg(kernel, 1, sizeof launch.other, &launch.other),
                                 clSetKernelArg(kernel, 2, std::max<std::size_t>(grid.shared_bytes, 16), nullptr),
                                 clSetKernelArg(kernel, 3, launch.arguments.size(), launch.arguments.data())};
    cl_int status = std::ranges::min(statuses);
    cl_event awaited = last_launch.get();
    cl_event launched = nullptr;
    event = event == nullptr && takes_turns_ ? &launched : event;
    if (status == CL_SUCCESS) {
        status = clEnqueueNDRangeKernel(queue, kernel, 2, nullptr, whole.data(), block.data(), last_launch ? 1 : 0,
                                        last_launch ? &awaited : nullptr, event);
    }
    if (status != CL_SUCCESS) {
        check(status, fmt::format("starting the kernel {}", launch.kernel));
    }
    last_launch.reset(launched);
}

} // namespace wirespeed::opencl
