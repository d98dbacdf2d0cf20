#include "backend/cuda/block.cuh"
#include "backend/cuda/kernels.hpp"

namespace wirespeed::cuda {
namespace {

/// A block takes up to 32 words of one row of the driver plane, and visits that row's cells only for the words that
/// are not empty, which is about one in ten.
__global__ void scatter_coincidences(DriverCells cells, Rows<MaskWord> driver, Rows<MaskWord> third,
                                     Rows<MaskWord> seen)
{
    int const row = own_row();
    int const first_word = blockIdx.y * warp_size;
    int const lane_word = first_word + threadIdx.x % warp_size;
    MaskWord const* const driving = driver[row];
    unsigned const busy_words = __ballot_sync(whole_warp, lane_word < driver.columns && driving[lane_word] != 0);
    if (busy_words == 0) {
        return;
    }
    for (int cell = cells.starts[row] + threadIdx.x; cell < cells.starts[row + 1]; cell += block_size) {
        ushort2 const partners = cells.partners[cell];
        for (unsigned rest = busy_words; rest != 0; rest &= rest - 1) {
            int const word = first_word + __ffs(rest) - 1;
            if (MaskWord const both = __ldg(&driving[word]) & __ldg(&third[partners.y][word]); both != 0) {
                atomicOr(&seen[partners.x][word], both);
            }
        }
    }
}

} // namespace

void find_seen(cudaStream_t stream, DriverCells cells, Rows<MaskWord> driver, Rows<MaskWord> third, Rows<MaskWord> seen)
{
    cudaMemsetAsync(seen.data, 0, sizeof(MaskWord) * seen.rows * seen.pitch, stream);
    dim3 const grid(driver.rows, divide_up(driver.columns, warp_size));
    scatter_coincidences<<<grid, block_size, 0, stream>>>(cells, driver, third, seen);
}

} // namespace wirespeed::cuda
