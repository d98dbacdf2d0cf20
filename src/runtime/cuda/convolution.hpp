#pragma once

#include "runtime/cuda/runtime.hpp"
#include "runtime/gpu/driver.hpp"

#include <cuda_fp16.h>
#include <cudnn.h>

namespace wirespeed::cuda {

using Cudnn = Owner<cudnnHandle_t, cudnnDestroy>;

Cudnn new_cudnn();

/// Refuses weights that halves cannot hold.
std::vector<__half> as_halves(std::vector<float> const& weights);

/// A convolution with its bias, addend and ReLU, as one cuDNN call; any other activation is a second pass.
/// The algorithm is fixed, never chosen by timing.
class Convolution final : public gpu::Convolution {
  public:
    /// With halves it uses tensor cores; with floats it keeps off them, since they would round to 19 bits.
    Convolution(gpu::Driver& driver, cudnnHandle_t cudnn, layer::Convolution const& convolution, bool relu,
                bool is_half);

    std::size_t scratch_size(Schedule::Step const& step) const override;
    void run(gpu::Tensors const& tensors, Schedule::Step const& step) const override;

  private:
    using Tensor = Owner<cudnnTensorDescriptor_t, cudnnDestroyTensorDescriptor>;

    Tensor describe(Extent extent, int channels) const;

    cudnnHandle_t cudnn_;
    cudnnDataType_t type_;
    Buffer weights_;
    gpu::Offset bias_ = 0; ///< after them
    Tensor bias_shape_;
    Owner<cudnnFilterDescriptor_t, cudnnDestroyFilterDescriptor> filter_;
    Owner<cudnnConvolutionDescriptor_t, cudnnDestroyConvolutionDescriptor> convolution_;
    Owner<cudnnActivationDescriptor_t, cudnnDestroyActivationDescriptor> activation_;
};

} // namespace wirespeed::cuda
