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
        int const columns = output.width * (output.channels / gpu::octet_size);
        constexpr int least_tall_octets = 200'000; // fewer would leave most of a card idle
        bool const is_tall = kernel_.height == 3 && stride_.height == 1 && output.height > least_tall_octets / columns;
        tensors.queue.launch(
            is_tall ? gpu::convolve_three_lines : gpu::convolve,
            tensors.queue.over(divide_up<int>(output.height, is_tall ? gpu::tall_rows : gpu::usual_rows), columns),
            pass, tables_.data());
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
