#include "backend/cuda/fft.hpp"

#include "core/check.hpp"

namespace wirespeed::cuda {
namespace {

void check(cufftResult status, std::string_view action)
{
    if (status != CUFFT_SUCCESS) {
        fail("cuFFT failed while {}: {}", action,
             status == CUFFT_ALLOC_FAILED ? "out of memory" : fmt::format("status {}", static_cast<int>(status)));
    }
}

} // namespace

Fft::Fft(cufftType type, int length, int batch, Layout input, Layout output)
{
    check(cufftCreate(&plan_), "creating a plan");
    cufftSetAutoAllocation(plan_, 0);
    cufftResult const status = cufftMakePlanMany(plan_, 1, &length, &length, input.stride, input.distance, &length,
                                                 output.stride, output.distance, type, batch, &work_size_);
    if (status != CUFFT_SUCCESS) {
        cufftDestroy(plan_);
        check(status, fmt::format("planning {} transforms of length {}", batch, length));
    }
}

Fft::~Fft()
{
    cufftDestroy(plan_);
}

void Fft::forward(Queue queue, float* signal, float2* spectrum) const
{
    auto const lock = claim(queue);
    check(cufftExecR2C(plan_, signal, spectrum), "transforming rows");
}

void Fft::inverse(Queue queue, float2* spectrum, float* signal) const
{
    auto const lock = claim(queue);
    check(cufftExecC2R(plan_, spectrum, signal), "transforming rows back");
}

void Fft::transform(Queue queue, float2* source, float2* target, int direction) const
{
    auto const lock = claim(queue);
    check(cufftExecC2C(plan_, source, target, direction), "transforming across rows");
}

std::unique_lock<std::mutex> Fft::claim(Queue queue) const
{
    std::unique_lock lock(mutex_);
    check(cufftSetStream(plan_, queue.stream), "choosing the stream");
    if (work_size_ > 0) {
        check(cufftSetWorkArea(plan_, queue.work_area), "setting the work area");
    }
    return lock;
}

} // namespace wirespeed::cuda
