#include "backend/cuda/block.cuh"
#include "backend/cuda/kernels.hpp"

namespace wirespeed::cuda {
namespace {

__global__ void multiply(Rows<float2> spectrum, Rows<float2 const> kernel)
{
    int const row = own_row();
    int const bin = own_column();
    if (bin < spectrum.columns) {
        spectrum[row][bin] = times(spectrum[row][bin], kernel[min(row, spectrum.rows - row)][bin]);
    }
}

} // namespace

void multiply_by_kernel(cudaStream_t stream, Rows<float2> spectrum, Rows<float2 const> kernel)
{
    multiply<<<grid_over(spectrum.rows, spectrum.columns), block_size, 0, stream>>>(spectrum, kernel);
}

} // namespace wirespeed::cuda
