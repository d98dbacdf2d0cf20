#include "backend/cuda/block.cuh"
#include "backend/cuda/kernels.hpp"

namespace wirespeed::cuda {
namespace {

constexpr int tile_size = 64;

template <class T>
__global__ void transpose_tiles(Rows<T const> source, Rows<T> target)
{
    constexpr int lines_at_once = block_size / tile_size;
    __shared__ T tile[tile_size][tile_size + 4 / sizeof(T)]; // a column then spans all banks
    int const first_row = blockIdx.x * tile_size;
    int const first_column = blockIdx.y * tile_size;
    int const along = threadIdx.x % tile_size;
#pragma unroll
    for (int step = 0; step < tile_size; step += lines_at_once) {
        int const line = step + threadIdx.x / tile_size;
        if (first_row + line < source.rows && first_column + along < source.columns) {
            tile[line][along] = source[first_row + line][first_column + along];
        }
    }
    __syncthreads();
#pragma unroll
    for (int step = 0; step < tile_size; step += lines_at_once) {
        int const line = step + threadIdx.x / tile_size;
        if (first_column + line < target.rows && first_row + along < target.columns) {
            target[first_column + line][first_row + along] = tile[along][line];
        }
    }
}

__device__ float row_median(std::int16_t const* row, int ticks)
{
    return static_cast<float>(
        block_select(ticks, rules::median_rank(ticks), [=](int tick) { return static_cast<int>(row[tick]); }));
}

__device__ float row_median(float const* row, int ticks)
{
    return block_median_of_floats(ticks, [=](int tick) { return row[tick]; });
}

template <class T>
__global__ void centre_row(Rows<T const> adc, int const* source_rows, Rows<float> target)
{
    int const source_row = source_rows[own_row()];
    int const ticks = source_row >= 0 ? adc.columns : 0;
    T const* const __restrict__ samples = adc[max(source_row, 0)];
    float* const __restrict__ centred = target[own_row()];
    float const baseline = ticks > 0 ? row_median(samples, ticks) : 0;
    for (int tick = threadIdx.x; tick < target.columns; tick += block_size) {
        centred[tick] = tick < ticks ? static_cast<float>(samples[tick]) - baseline : 0;
    }
}

} // namespace

void transpose(cudaStream_t stream, Samples const& source, void* target)
{
    dim3 const grid(divide_up(source.ticks, tile_size), divide_up(source.rows, tile_size));
    source.visit([&]<class T>(T const* samples) {
        transpose_tiles<T><<<grid, block_size, 0, stream>>>(
            {samples, source.ticks, source.rows, static_cast<int>(source.tick_stride)},
            {static_cast<T*>(target), source.rows, source.ticks, source.ticks});
    });
}

void centre_rows(cudaStream_t stream, Samples const& adc, int const* source_rows, Rows<float> target)
{
    adc.visit([&]<class T>(T const* samples) {
        centre_row<T><<<target.rows, block_size, 0, stream>>>(
            {samples, adc.rows, adc.ticks, static_cast<int>(adc.row_stride)}, source_rows, target);
    });
}

} // namespace wirespeed::cuda
