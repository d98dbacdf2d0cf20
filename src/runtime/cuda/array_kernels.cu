#include "core/arithmetic.hpp"
#include "runtime/cuda/array_kernels.hpp"

namespace wirespeed::cuda {
namespace {

constexpr int threads = 256;
constexpr int warp_size = 32;

/// A warp for each ROI.
__global__ void spread_roi(PlacedRoi const* rois, int count, float const* charge, float* dense, int ticks)
{
    if (int const index = blockIdx.x * (threads / warp_size) + threadIdx.x / warp_size; index < count) {
        auto const [roi, start] = rois[index];
        float* const target = dense + static_cast<std::size_t>(roi.row) * ticks + roi.first_tick;
        for (int tick = threadIdx.x % warp_size; tick < roi.ticks; tick += warp_size) {
            target[tick] = charge[start + tick];
        }
    }
}

} // namespace

void spread_rois(cudaStream_t stream, std::span<PlacedRoi const> rois, float const* charge, float* dense, int ticks)
{
    int const count = static_cast<int>(rois.size());
    spread_roi<<<divide_up(count, threads / warp_size), threads, 0, stream>>>(rois.data(), count, charge, dense, ticks);
}

} // namespace wirespeed::cuda
