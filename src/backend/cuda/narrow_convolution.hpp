#pragma once

#include "backend/cuda/kernels.hpp"
#include "backend/cuda/narrow_tile.hpp"
#include "backend/cuda/runtime.hpp"
#include "plan/schedule.hpp"

namespace wirespeed::cuda {

/// A convolution of few channels, in halves, by our own kernel. It pools, enlarges and joins as it reads, and applies
/// the bias, the addend and the activation as it writes. cuDNN's kernels are made for wide layers, and would leave most
/// of a tile idle.
class NarrowConvolution {
  public:
    static bool suits(layer::Convolution const& shape, int in_channels, int sources);

    explicit NarrowConvolution(layer::Convolution const& convolution);

    void run(cudaStream_t stream, Schedule::Step const& step, Arena arena) const;

  private:
    NarrowTile tile_;

    Buffer places_;
    Buffer weights_;
    Buffer bias_;
};

} // namespace wirespeed::cuda
