#include "runtime/opencl/dense_fft.hpp"

#include "core/check.hpp"
#include "core/log.hpp"
#include "runtime/opencl/program.hpp"
#include "runtime/opencl/stream.hpp"

#include <algorithm>
#include <clocale>

// VkFFT is one header, so a few of its calls can be given to the functions below.
namespace wirespeed::opencl {
namespace {

/// The card for which this thread is planning.
thread_local Card const* planned_card = nullptr;

/// Through our cache: VkFFT's own treats a binary as text.
cl_program built_program(cl_context /*context*/, cl_uint /*count*/, char const** source, std::size_t const* size,
                         cl_int* status)
{
    try {
        *status = CL_SUCCESS;
        return build_program(*planned_card, {*source, *size}, "-w").release();
    } catch (Error const& error) { // VkFFT must be left to clean up
        warn(error.what());
        *status = CL_BUILD_PROGRAM_FAILURE;
        return nullptr;
    }
}

/// NVIDIA's compiler takes a few bytes of the local memory for itself. A CPU reports a whole cache, which VkFFT would
/// fill with kernels that take minutes to compile.
cl_int modest_device_info(cl_device_id device, cl_device_info name, std::size_t size, void* value, std::size_t* needed)
{
    cl_int const status = clGetDeviceInfo(device, name, size, value, needed);
    if (name == CL_DEVICE_LOCAL_MEM_SIZE && value != nullptr) {
        auto& bytes = *static_cast<cl_ulong*>(value);
        bytes = std::min<cl_ulong>(bytes, 48U << 10U) - 16;
    }
    return status;
}

/// VkFFT would change the whole process's locale, to print its source with decimal points. This does it for a thread.
class PlainNumbers {
  public:
    PlainNumbers() = default;
    PlainNumbers(PlainNumbers const&) = delete;
    PlainNumbers& operator=(PlainNumbers const&) = delete;
    ~PlainNumbers() { freelocale(uselocale(previous_)); }

  private:
    locale_t previous_ = uselocale(newlocale(LC_ALL_MASK, "C", nullptr));
};

} // namespace
} // namespace wirespeed::opencl

#define clCreateProgramWithSource wirespeed::opencl::built_program
#define clBuildProgram(...) CL_SUCCESS
#define clGetDeviceInfo wirespeed::opencl::modest_device_info
#define setlocale(...) nullptr
#include <vkFFT.h>
#undef clCreateProgramWithSource
#undef clBuildProgram
#undef clGetDeviceInfo
#undef setlocale

namespace wirespeed::opencl {

/// VkFFT keeps pointers to most of these.
struct DenseFft::Plan {
    VkFFTApplication application{};
    cl_device_id device;
    cl_context context;
    std::size_t alignment;
    std::uint64_t row_bytes;
    std::uint64_t scratch_bytes;
    cl_mem rows = nullptr;
    cl_mem scratch = nullptr;
};

DenseFft::DenseFft(Card const& card, int length, int rows)
    : plan_(new Plan{.device = card.device,
                     .context = card.context.get(),
                     .alignment = property<cl_uint>(card.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8,
                     .row_bytes = sizeof(cl_float2) * length * rows})
{
    Plan& plan = *plan_;
    plan.scratch_bytes = 8 * plan.row_bytes; // a bound, until the plan tells
    VkFFTConfiguration settings{};
    settings.FFTdim = 1;
    settings.size[0] = length;
    settings.numberBatches = rows;
    settings.device = &plan.device;
    settings.context = &plan.context;
    settings.buffer = &plan.rows;
    settings.bufferSize = &plan.row_bytes;
    settings.userTempBuffer = 1;
    settings.tempBuffer = &plan.scratch;
    settings.tempBufferSize = &plan.scratch_bytes;
    settings.makeForwardPlanOnly = 1;
    settings.useLUT = 1; // a device's own sines may be coarse
    settings.registerBoost = 1;
    settings.registerBoost4Step = 1;

    PlainNumbers const plain_numbers;
    planned_card = &card;
    if (VkFFTResult const status = initializeVkFFT(&plan.application, settings); status != VKFFT_SUCCESS) {
        fail("VkFFT failed while planning {} transforms of length {}: status {}", rows, length,
             static_cast<int>(status));
    }
    VkFFTPlan const& made = *plan.application.localFFTPlan;
    plan.scratch_bytes = made.numAxisUploads[0] > 1 ? sizeof(cl_float2) * made.actualFFTSizePerAxis[0][0] * rows : 0;
}

DenseFft::~DenseFft()
{
    deleteVkFFT(&plan_->application);
}

std::size_t DenseFft::work_size() const
{
    return plan_->row_bytes + plan_->scratch_bytes + 2 * plan_->alignment;
}

gpu::Offset DenseFft::rows_in(gpu::Offset work) const
{
    return round_up(work, plan_->alignment);
}

void DenseFft::run(cl_command_queue queue, gpu::Address work)
{
    auto const part = [&](cl_buffer_region region) {
        return Memory(created("dividing the arena", clCreateSubBuffer, buffer_of(work), CL_MEM_READ_WRITE,
                              CL_BUFFER_CREATE_TYPE_REGION, &region));
    };
    Plan& plan = *plan_;
    gpu::Offset const start = rows_in(work.offset);
    Memory const rows = part({start, plan.row_bytes});
    Memory const scratch =
        plan.scratch_bytes > 0 ? part({rows_in(start + plan.row_bytes), plan.scratch_bytes}) : nullptr;
    plan.rows = rows.get();
    plan.scratch = scratch.get();

    VkFFTLaunchParams launch{};
    launch.commandQueue = &queue;
    if (VkFFTResult const status = VkFFTAppend(&plan.application, -1, &launch); status != VKFFT_SUCCESS) {
        fail("VkFFT failed while transforming: status {}", static_cast<int>(status));
    }
}

} // namespace wirespeed::opencl
