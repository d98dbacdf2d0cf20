#include "runtime/cuda/convolution.hpp"

#include "core/check.hpp"
#include "runtime/cuda/stream.hpp"
#include "runtime/gpu/tables.hpp"

#include <algorithm>

namespace wirespeed::cuda {
namespace {

/// The only one with which cuDNN fuses the bias, with or without a ReLU.
constexpr auto algorithm = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM;

void check_cudnn(cudnnStatus_t status, std::string_view action = "describing a convolution")
{
    if (status != CUDNN_STATUS_SUCCESS) {
        fail("cuDNN failed while {}: {}", action, cudnnGetErrorString(status));
    }
}

template <class Handle>
Handle created(cudnnStatus_t (*create)(Handle*))
{
    Handle handle = nullptr;
    check_cudnn(create(&handle), "starting");
    return handle;
}

} // namespace

std::vector<__half> as_halves(std::vector<float> const& weights)
{
    constexpr float largest_half = 65504;
    if (std::ranges::any_of(weights, [](float value) { return std::abs(value) > largest_half; })) {
        refuse("the network has weights too large for 16-bit floats; give --precision fp32");
    }
    return {weights.begin(), weights.end()};
}

Cudnn new_cudnn()
{
    return Cudnn(created(cudnnCreate));
}

Convolution::Convolution(gpu::Driver& driver, cudnnHandle_t cudnn, layer::Convolution const& convolution, bool relu,
                         bool is_half)
    : cudnn_(cudnn), type_(is_half ? CUDNN_DATA_HALF : CUDNN_DATA_FLOAT),
      bias_shape_(describe({1, 1}, convolution.out_channels)), filter_(created(cudnnCreateFilterDescriptor)),
      convolution_(created(cudnnCreateConvolutionDescriptor)), activation_(created(cudnnCreateActivationDescriptor))
{
    auto const upload = [&](auto const& weights, auto const& bias) {
        gpu::Tables tables;
        tables.add(weights);
        bias_ = tables.add(bias);
        weights_ = tables.upload(driver);
    };
    is_half ? upload(as_halves(convolution.weights), as_halves(convolution.bias))
            : upload(convolution.weights, convolution.bias);

    check_cudnn(cudnnSetFilter4dDescriptor(filter_.get(), type_, CUDNN_TENSOR_NHWC, convolution.out_channels,
                                           convolution.in_channels, convolution.kernel.height,
                                           convolution.kernel.width));
    check_cudnn(cudnnSetConvolution2dDescriptor(
        convolution_.get(), convolution.padding.height, convolution.padding.width, convolution.stride.height,
        convolution.stride.width, 1, 1, CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
    check_cudnn(cudnnSetConvolutionMathType(convolution_.get(), is_half ? CUDNN_TENSOR_OP_MATH : CUDNN_FMA_MATH));
    check_cudnn(cudnnSetActivationDescriptor(
        activation_.get(), relu ? CUDNN_ACTIVATION_RELU : CUDNN_ACTIVATION_IDENTITY, CUDNN_NOT_PROPAGATE_NAN, 0));
}

std::size_t Convolution::scratch_size(Schedule::Step const& step) const
{
    PlacedTensor const& input = step.sources.front().tensor;
    std::size_t size = 0;
    check_cudnn(cudnnGetConvolutionForwardWorkspaceSize(
                    cudnn_, describe(input.extent, input.channels).get(), filter_.get(), convolution_.get(),
                    describe(step.output.extent, step.output.channels).get(), algorithm, &size),
                "sizing a convolution");
    return size;
}

void Convolution::run(gpu::Tensors const& tensors, Schedule::Step const& step) const
{
    check_cudnn(cudnnSetStream(cudnn_, native(tensors.queue.stream)), "choosing the stream");
    auto const data = [&](PlacedTensor const& tensor) {
        return address(tensors.queue.at(tensors.place(tensor).start));
    };
    PlacedTensor const& input = step.sources.front().tensor;
    Tensor const output_shape = describe(step.output.extent, step.output.channels);
    float const one = 1;
    float const addend_weight = step.addend ? 1 : 0;
    check_cudnn(cudnnConvolutionBiasActivationForward(
                    cudnn_, &one, describe(input.extent, input.channels).get(), data(input), filter_.get(),
                    weights_.data(), convolution_.get(), algorithm, address(tensors.queue.at(tensors.scratch)),
                    tensors.scratch_bytes, &addend_weight, output_shape.get(),
                    data(step.addend ? step.addend->tensor : step.output), bias_shape_.get(), weights_.data() + bias_,
                    activation_.get(), output_shape.get(), data(step.output)),
                "convolving");
    if (step.activation != Activation() && step.activation != Activation::relu()) {
        PlacedSource const itself{.tensor = step.output, .resampled = step.output.extent, .whole = step.output.extent};
        tensors.gather_and_scale({.sources = {itself}, .activation = step.activation, .output = step.output}, {});
    }
}

Convolution::Tensor Convolution::describe(Extent extent, int channels) const
{
    Tensor tensor(created(cudnnCreateTensorDescriptor));
    check_cudnn(
        cudnnSetTensor4dDescriptor(tensor.get(), CUDNN_TENSOR_NHWC, type_, 1, channels, extent.height, extent.width));
    return tensor;
}

} // namespace wirespeed::cuda
