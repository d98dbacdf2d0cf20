#include "runtime/opencl/convolution.hpp"

#include "runtime/gpu/tables.hpp"
#include "runtime/opencl/arguments.hpp"

namespace wirespeed::opencl {
namespace {

class TiledConvolution final : public gpu::Convolution {
  public:
    TiledConvolution(gpu::Driver& driver, layer::Convolution const& layer)
        : kernel_(layer.kernel), stride_(layer.stride), padding_(layer.padding)
    {
        std::size_t const depth = layer.kernel.area() * layer.in_channels;
        std::vector<float> weights(layer.weights.size());
        for (std::size_t index = 0; index < weights.size(); ++index) {
            weights[index % depth * layer.out_channels + index / depth] = layer.weights[index];
        }
        gpu::Tables tables;
        weights_ = tables.add(weights);
        bias_ = tables.add(layer.bias);
        tables_ = tables.upload(driver);
    }

    void run(gpu::Tensors const& tensors, Schedule::Step const& step) const override
    {
        gpu::ConvolutionPass pass = tensors.pass(step, kernel_, stride_, padding_);
        pass.weights = weights_;
        pass.bias = bias_;
        gpu::Tensor const& output = pass.epilogue.output;
        int const threads = divide_up(output.width, gpu::pixels_per_thread) * (output.channels / gpu::octet_size);
        tensors.queue.launch(gpu::convolve, tensors.queue.over(output.height, threads), pass, tables_.data());
    }

  private:
    Extent kernel_;
    Extent stride_;
    Extent padding_;
    gpu::Offset weights_;
    gpu::Offset bias_;
    Buffer tables_;
};

} // namespace

std::unique_ptr<gpu::Convolution> new_convolution(gpu::Driver& driver, layer::Convolution const& layer)
{
    return std::make_unique<TiledConvolution>(driver, layer);
}

} // namespace wirespeed::opencl
