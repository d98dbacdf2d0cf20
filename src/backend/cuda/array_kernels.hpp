#pragma once

#include "core/frame.hpp"

#include <cuda_runtime_api.h>

namespace wirespeed::cuda {

/// An ROI, with the place of its first sample among the frame's charge.
struct PlacedRoi {
    Roi roi;
    std::int32_t start;
};

/// These two queue kernels. The first sets `*found` if a float is infinite or no number.
/// \param pitch  floats from one line to the next
void seek_non_finite(cudaStream_t stream, float const* data, int lines, int columns, std::ptrdiff_t pitch, int* found);
void spread_rois(cudaStream_t stream, std::span<PlacedRoi const> rois, float const* charge, float* dense, int ticks);

} // namespace wirespeed::cuda
