#pragma once

#include "runtime/gpu/driver.hpp"

namespace wirespeed::cuda {

/// A convolution of few channels, in halves, by our own kernel. It pools, enlarges and joins as it reads, and applies
/// the bias, the addend and the activation as it writes. cuDNN's kernels are made for wide layers, and would leave most
/// of a tile idle.
class NarrowConvolution final : public gpu::Convolution {
  public:
    static constexpr int most_outputs = 64;

    static bool suits(layer::Convolution const& shape, int in_channels, int sources);

    NarrowConvolution(gpu::Driver& driver, layer::Convolution const& convolution);

    void run(gpu::Tensors const& tensors, Schedule::Step const& step) const override;
    std::optional<gpu::NarrowLaunch> narrow(gpu::Tensors const& tensors, Schedule::Step const& step) const override;

  private:
    gpu::NarrowPass pass_; ///< without a step's tensors
    Buffer tables_;
};

} // namespace wirespeed::cuda
