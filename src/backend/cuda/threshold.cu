#include "backend/cuda/block.cuh"
#include "backend/cuda/kernels.hpp"

namespace wirespeed::cuda {
namespace {

/// In two passes, which need no doubles: most cards are slow at those.
__device__ float standard_deviation(float const* values, int count)
{
    float sum = 0;
    for (int index = threadIdx.x; index < count; index += block_size) {
        sum += values[index];
    }
    float const mean = block_sum(sum) / static_cast<float>(count);
    float squares = 0;
    for (int index = threadIdx.x; index < count; index += block_size) {
        squares += (values[index] - mean) * (values[index] - mean);
    }
    return sqrtf(block_sum(squares) / static_cast<float>(max(count - 1, 1)));
}

__global__ void mark_row(Rows<float> slices, Threshold threshold, Rows<MaskWord> tight, RowReport* reports)
{
    float const* const values = slices[own_row()];
    int const count = slices.columns;
    float origin = 0;
    float noise = 0;
    if (threshold.estimator == NoiseEstimator::deviation) {
        noise = standard_deviation(values, count);
    } else {
        origin = block_median_of_floats(count, [=](int slice) { return values[slice]; });
        noise = rules::gaussian_sigma(
            block_median_of_floats(count, [=](int slice) { return fabsf(values[slice] - origin); }));
    }
    float const level = rules::threshold_level(origin, noise, threshold.factor, threshold.offset);
    if (threadIdx.x == 0) {
        reports[own_row()].threshold = level;
    }
    block_pack_row(tight[own_row()], count, [=](int slice) { return values[slice] > level; });
}

} // namespace

void mark_above_threshold(cudaStream_t stream, Rows<float> slices, Threshold threshold, Rows<MaskWord> tight,
                          RowReport* reports)
{
    mark_row<<<slices.rows, block_size, 0, stream>>>(slices, threshold, tight, reports);
}

} // namespace wirespeed::cuda
