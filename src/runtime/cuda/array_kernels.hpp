#pragma once

#include "core/frame.hpp"

#include <cuda_runtime_api.h>

namespace wirespeed::cuda {

/// An ROI, with the place of its first sample among the frame's charge.
struct PlacedRoi {
    Roi roi;
    std::int32_t start;
};

/// Queues the kernel that writes each ROI's charge into a [row][tick] array.
void spread_rois(cudaStream_t stream, std::span<PlacedRoi const> rois, float const* charge, float* dense, int ticks);

} // namespace wirespeed::cuda
