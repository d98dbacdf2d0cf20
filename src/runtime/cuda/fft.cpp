#include "runtime/cuda/fft.hpp"

#include "core/check.hpp"
#include "runtime/cuda/stream.hpp"

#include <cufft.h>

namespace wirespeed::cuda {
namespace {

void check(cufftResult status, std::string_view action)
{
    if (status != CUFFT_SUCCESS) {
        fail("cuFFT failed while {}: {}", action,
             status == CUFFT_ALLOC_FAILED ? "out of memory" : fmt::format("status {}", static_cast<int>(status)));
    }
}

cufftType type_of(gpu::FftShape::Kind kind)
{
    switch (kind) {
    case gpu::FftShape::real_forward:
        return CUFFT_R2C;
    case gpu::FftShape::real_inverse:
        return CUFFT_C2R;
    default:
        return CUFFT_C2C;
    }
}

/// Frames in flight share it, each bringing its own stream and work area.
class Fft final : public gpu::Fft {
  public:
    explicit Fft(gpu::FftShape shape) : kind_(shape.kind)
    {
        check(cufftCreate(&plan_), "creating a plan");
        cufftSetAutoAllocation(plan_, 0);
        cufftResult const status = cufftMakePlanMany(plan_, 1, &shape.length, &shape.length, shape.input.stride,
                                                     shape.input.distance, &shape.length, shape.output.stride,
                                                     shape.output.distance, type_of(kind_), shape.batch, &work_size_);
        if (status != CUFFT_SUCCESS) {
            cufftDestroy(plan_);
            check(status, fmt::format("planning {} transforms of length {}", shape.batch, shape.length));
        }
    }

    Fft(Fft const&) = delete;
    Fft& operator=(Fft const&) = delete;
    ~Fft() override { cufftDestroy(plan_); }

    std::size_t work_size() const override { return work_size_; }

    void run(gpu::Queue const& queue, gpu::Offset source, gpu::Offset target, gpu::Offset work) const override
    {
        check(cufftSetStream(plan_, native(queue.stream)), "choosing the stream");
        if (work_size_ > 0) {
            check(cufftSetWorkArea(plan_, address(queue.at(work))), "setting the work area");
        }
        check(execute(queue.at(source), queue.at(target)), "transforming");
    }

  private:
    cufftResult execute(gpu::Address source, gpu::Address target) const
    {
        switch (kind_) {
        case gpu::FftShape::real_forward:
            return cufftExecR2C(plan_, address<float>(source), address<float2>(target));
        case gpu::FftShape::real_inverse:
            return cufftExecC2R(plan_, address<float2>(source), address<float>(target));
        default:
            return cufftExecC2C(plan_, address<float2>(source), address<float2>(target),
                                kind_ == gpu::FftShape::forward ? CUFFT_FORWARD : CUFFT_INVERSE);
        }
    }

    gpu::FftShape::Kind kind_;
    cufftHandle plan_ = 0;
    std::size_t work_size_ = 0;
};

} // namespace

std::unique_ptr<gpu::Fft> new_fft(gpu::FftShape const& shape)
{
    return std::make_unique<Fft>(shape);
}

} // namespace wirespeed::cuda
