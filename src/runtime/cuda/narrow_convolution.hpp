#pragma once

#include "runtime/cuda/narrow_tile.hpp"
#include "runtime/gpu/driver.hpp"

namespace wirespeed::cuda {

/// A convolution of few channels, in halves, by our own kernel. It pools, enlarges and joins as it reads, and applies
/// the bias, the addend and the activation as it writes. cuDNN's kernels are made for wide layers, and would leave most
/// of a tile idle.
class NarrowConvolution final : public gpu::Convolution {
  public:
    static bool suits(layer::Convolution const& shape, int in_channels, int sources);

    NarrowConvolution(gpu::Driver& driver, layer::Convolution const& convolution);

    void run(gpu::Tensors const& tensors, Schedule::Step const& step) const override;

  private:
    NarrowPass pass_; ///< without a step's tensors
    Buffer tables_;
};

} // namespace wirespeed::cuda
