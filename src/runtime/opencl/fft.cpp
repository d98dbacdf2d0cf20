#include "runtime/opencl/fft.hpp"

#include "core/fft.hpp"
#include "runtime/opencl/arguments.hpp"
#include "runtime/opencl/stream.hpp"

#include <bit>

namespace wirespeed::opencl {
namespace {

using Shape = gpu::FftShape;
using Repacker = gpu::Kernel<gpu::Repacking>;

int dense_rows(Shape const& shape)
{
    return shape.kind == Shape::real_forward || shape.kind == Shape::real_inverse ? divide_up(shape.batch, 2)
                                                                                  : shape.batch;
}

class RepackedFft final : public gpu::Fft {
  public:
    /// \param dense  null for a length of 1, which VkFFT does not take
    RepackedFft(Shape const& shape, std::shared_ptr<DenseFft> dense) : shape_(shape), dense_(std::move(dense)) {}

    std::size_t work_size() const override { return dense_ ? dense_->work_size() : sizeof(Complex) * shape_.batch; }

    void run(gpu::Queue const& queue, gpu::Offset source, gpu::Offset target, gpu::Offset work) const override
    {
        auto const repack = [&](Repacker kernel, gpu::Grid grid, gpu::Offset batch, Shape::Layout layout) {
            queue.launch(kernel, grid,
                         gpu::Repacking{batch, dense_ ? dense_->rows_in(work) : work, layout.stride, layout.distance,
                                        shape_.length, shape_.batch, static_cast<int>(shape_.kind == Shape::inverse)});
        };
        auto const between = [&](Repacker pack, Repacker unpack, gpu::Grid grid) {
            repack(pack, grid, source, shape_.input);
            if (dense_) {
                dense_->run(static_cast<Stream&>(queue.stream).get(), queue.at(work));
            }
            repack(unpack, grid, target, shape_.output);
        };
        gpu::Grid const samples = queue.over(dense_rows(shape_), shape_.length);
        switch (shape_.kind) {
        case Shape::real_forward:
            return between(gpu::pack_signals, gpu::unpack_spectra, samples);
        case Shape::real_inverse:
            return between(gpu::pack_spectra, gpu::unpack_signals, samples);
        default:
            return between(
                gpu::pack_columns, gpu::unpack_columns,
                {divide_up(shape_.batch, gpu::repacking_tile), divide_up(shape_.length, gpu::repacking_tile)});
        }
    }

  private:
    Shape shape_;
    std::shared_ptr<DenseFft> dense_;
};

} // namespace

std::unique_ptr<gpu::Fft> Ffts::make(Shape const& shape)
{
    int const rows = static_cast<int>(std::bit_ceil<unsigned>(dense_rows(shape)));
    auto const plan = [&] { return std::make_shared<DenseFft>(card_, shape.length, rows); };
    return std::make_unique<RepackedFft>(shape, shape.length > 1 ? plans_.get({shape.length, rows}, plan) : nullptr);
}

} // namespace wirespeed::opencl
