#pragma once

#include "backend/rules.hpp"

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include <climits>

/// What the threads of a block work out together. Each has `block_size` threads, and all get the result.
namespace wirespeed::cuda {

inline constexpr int warp_size = 32;
inline constexpr int block_size = 256;
inline constexpr unsigned whole_warp = 0xFFFFFFFF;

__device__ inline float warp_sum(float value)
{
    for (int distance = warp_size / 2; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(whole_warp, value, distance);
    }
    return value;
}

template <class T, class Combine>
__device__ T block_reduce(T value, Combine combine)
{
    using Reduce = cub::BlockReduce<T, block_size>;
    __shared__ typename Reduce::TempStorage storage;
    __shared__ T result;
    T const total = Reduce(storage).Reduce(value, combine);
    if (threadIdx.x == 0) {
        result = total;
    }
    __syncthreads();
    T const shared = result;
    __syncthreads();
    return shared;
}

template <class T>
__device__ T block_sum(T value)
{
    return block_reduce(value, [](T a, T b) { return a + b; });
}

/// The one of the integers `key(0)` ... `key(count - 1)` that has `rank` of them before it in order.
/// Each pass counts them into 1024 bins across the range that is left, so ADC counts seldom need more than two.
template <class Key>
__device__ int block_select(int count, int rank, Key key)
{
    constexpr int bins_per_thread = 4;
    constexpr int bin_bits = 10;
    __shared__ int histogram[block_size * bins_per_thread];
    __shared__ int2 found; // the bin that holds it, and the keys in the bins below it

    int2 range = {INT_MAX, INT_MIN};
    for (int index = threadIdx.x; index < count; index += block_size) {
        int const value = key(index);
        range = {min(range.x, value), max(range.y, value)};
    }
    range = block_reduce(range, [](int2 a, int2 b) { return int2{min(a.x, b.x), max(a.y, b.y)}; });

    unsigned low = range.x;

    for (int bits = 32 - __clz(static_cast<unsigned>(range.y) - low); bits > 0;) {
        int const shift = max(bits - bin_bits, 0);
        int* const own = histogram + threadIdx.x * bins_per_thread;
        for (int bin = 0; bin < bins_per_thread; ++bin) {
            own[bin] = 0;
        }
        __syncthreads();
        for (int index = threadIdx.x; index < count; index += block_size) {
            int const value = key(index);
            unsigned const bin = (value - low) >> shift;
            if (value >= static_cast<int>(low) && bin < 1U << (bits - shift)) {
                atomicAdd(&histogram[bin], 1);
            }
        }
        __syncthreads();

        using Scan = cub::BlockScan<int, block_size, cub::BLOCK_SCAN_WARP_SCANS>;
        __shared__ typename Scan::TempStorage storage;
        int below = 0;
        Scan(storage).ExclusiveSum(own[0] + own[1] + own[2] + own[3], below);
        for (int bin = 0; bin < bins_per_thread; below += own[bin++]) {
            if (below <= rank && rank < below + own[bin]) {
                found = {static_cast<int>(threadIdx.x) * bins_per_thread + bin, below};
            }
        }
        __syncthreads();
        low += static_cast<unsigned>(found.x) << shift;
        rank -= found.y;
        bits = shift;
    }
    return static_cast<int>(low);
}

/// The same for finite floats.
template <class Value>
__device__ float block_select_float(int count, int rank, Value value)
{
    int const key =
        block_select(count, rank, [&](int index) { return rules::ordered_bits(__float_as_int(value(index))); });
    return __int_as_float(rules::ordered_bits(key));
}

template <class Value>
__device__ float block_median_of_floats(int count, Value value)
{
    return block_select_float(count, rules::median_rank(count), value);
}

/// Fills a row of a mask with `lit(slice)`.
template <class Lit>
__device__ void block_pack_row(unsigned* words, int slices, Lit lit)
{
    for (int slice = threadIdx.x; slice / warp_size * warp_size < slices; slice += block_size) {
        unsigned const bits = __ballot_sync(whole_warp, slice < slices && lit(slice));
        if (slice % warp_size == 0) {
            words[slice / warp_size] = bits;
        }
    }
}

/// For kernels with a thread for each column of each row. Rows go along x, the only axis that has no small limit.
inline dim3 grid_over(int rows, int columns)
{
    return {static_cast<unsigned>(rows), static_cast<unsigned>((columns + block_size - 1) / block_size)};
}

__device__ inline int own_row()
{
    return blockIdx.x;
}

__device__ inline int own_column()
{
    return blockIdx.y * block_size + threadIdx.x;
}

__device__ inline float2 times(float2 a, float2 b)
{
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

} // namespace wirespeed::cuda
