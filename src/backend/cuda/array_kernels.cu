#include "backend/cuda/array_kernels.hpp"
#include "core/arithmetic.hpp"

namespace wirespeed::cuda {
namespace {

constexpr int threads = 256;
constexpr int warp_size = 32;

__global__ void seek_in_line(float const* data, int columns, std::ptrdiff_t pitch, int* found)
{
    bool is_finite = true;
    for (int column = threadIdx.x; column < columns; column += threads) {
        is_finite &= isfinite(data[blockIdx.x * pitch + column]);
    }
    if (!is_finite) {
        *found = 1;
    }
}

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

void seek_non_finite(cudaStream_t stream, float const* data, int lines, int columns, std::ptrdiff_t pitch, int* found)
{
    seek_in_line<<<lines, threads, 0, stream>>>(data, columns, pitch, found);
}

void spread_rois(cudaStream_t stream, std::span<PlacedRoi const> rois, float const* charge, float* dense, int ticks)
{
    int const count = static_cast<int>(rois.size());
    spread_roi<<<divide_up(count, threads / warp_size), threads, 0, stream>>>(rois.data(), count, charge, dense, ticks);
}

} // namespace wirespeed::cuda
