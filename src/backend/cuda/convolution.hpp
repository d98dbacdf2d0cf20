#pragma once

#include "backend/cuda/kernels.hpp"
#include "backend/cuda/runtime.hpp"
#include "network/graph.hpp"
#include "plan/schedule.hpp"

#include <cudnn.h>

namespace wirespeed::cuda {

using Cudnn = Owner<cudnnHandle_t, cudnnDestroy>;

Cudnn new_cudnn();

/// Refuses weights that halves cannot hold, if those are asked for.
Buffer upload_weights(std::vector<float> const& values, bool is_half);

/// A convolution with its bias, addend and ReLU, as one cuDNN call; any other activation is a second pass.
/// The algorithm is fixed, never chosen by timing.
class Convolution {
  public:
    /// With halves it uses tensor cores; with floats it keeps off them, since they would round to 19 bits.
    Convolution(layer::Convolution const& convolution, bool relu, bool is_half);

    /// Bytes of scratch that `run` needs.
    std::size_t scratch_size(cudnnHandle_t cudnn, Schedule::Step const& step) const;

    void run(cudnnHandle_t cudnn, cudaStream_t stream, Schedule::Step const& step, Arena arena,
             std::span<std::byte> scratch) const;

  private:
    using Tensor = Owner<cudnnTensorDescriptor_t, cudnnDestroyTensorDescriptor>;

    Tensor describe(Extent extent, int channels) const;

    cudnnDataType_t type_;
    Buffer weights_;
    Buffer bias_;
    Tensor bias_shape_;
    Owner<cudnnFilterDescriptor_t, cudnnDestroyFilterDescriptor> filter_;
    Owner<cudnnConvolutionDescriptor_t, cudnnDestroyConvolutionDescriptor> convolution_;
    Owner<cudnnActivationDescriptor_t, cudnnDestroyActivationDescriptor> activation_;
};

} // namespace wirespeed::cuda
