#pragma once

/// All that differs between CUDA C++ and OpenCL C 1.2, for the kernels that are written once for both.
///
/// A kernel is given `arena`, the memory of its frame; `other`, a second buffer that as a rule holds the steps' tables;
/// `shared`, as much of the block's own memory as its launch asked for; and `args`, the struct of its declaration.
/// A RESIDENT_KERNEL keeps to so few registers that `blocks` fit on a multiprocessor.
///
/// The threads of a warp exchange values without a barrier. OpenCL promises no such thing, so there each warp has
/// one thread.

#ifdef __OPENCL_VERSION__

// block_size, ticks_per_slice and slices_per_word come as compiler options.
#define KERNEL(name) __kernel void name(Memory arena, Memory other, LOCAL float4* shared, name##_arguments args)
#define RESIDENT_KERNEL(name, blocks) KERNEL(name)
#define DEVICE static inline __attribute__((always_inline))
#define ARGUMENT(Type) Type
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local

#define BLOCK_X ((int)get_group_id(0))
#define BLOCK_Y ((int)get_group_id(1))
#define THREAD ((int)get_local_id(0))
#define THREADS ((int)get_local_size(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define bits_of as_int
#define float_of as_float
#define leading_zeros clz
#define count_bits popcount
#define load_once(address) (*(address))

enum { warp_size = 1 };
#define warp_sum(value) (value)
#define warp_count(value) (value)
#define warp_min(value) (value)
#define warp_max(value) (value)
#define warp_or(value) (value)
#define warp_count_before(value) 0

typedef float Element;
typedef uchar WarpBits;

/// These two copy eight numbers between an array of floats and an address that is a multiple of 16.
DEVICE void load_eight(GLOBAL float const* address, float* floats)
{
    vstore4(((GLOBAL float4 const*)address)[0], 0, floats);
    vstore4(((GLOBAL float4 const*)address)[1], 1, floats);
}

DEVICE void store_eight(float const* floats, GLOBAL float* address)
{
    ((GLOBAL float4*)address)[0] = vload4(0, floats);
    ((GLOBAL float4*)address)[1] = vload4(1, floats);
}

#else

#include "core/grid.hpp"
#include "runtime/cuda/kernel_table.hpp"

#include <cuda_fp16.h>

#include <cfloat>
#include <climits>

#define KERNEL(name) RESIDENT_KERNEL(name, 0)
#define RESIDENT_KERNEL(name, blocks)                                                                                  \
    DEVICE void name##_body(Memory arena, Memory other, name##_arguments const& args);                                 \
    static __global__ __launch_bounds__(blocks > 0 ? block_size : 0, blocks) void name(                                \
        Memory arena, Memory other, __grid_constant__ name##_arguments const args)                                     \
    {                                                                                                                  \
        await_earlier_kernel();                                                                                        \
        name##_body(arena, other, args);                                                                               \
    }                                                                                                                  \
    DEVICE void name##_body(Memory arena, Memory other, name##_arguments const& args)
#define DEVICE static __device__ __forceinline__
#define ARGUMENT(Type) Type const& // for a part of `args` that is indexed, since a copy would go to slow memory
#define GLOBAL
#define LOCAL
#define SHARED __shared__

#define BLOCK_X static_cast<int>(blockIdx.x)
#define BLOCK_Y static_cast<int>(blockIdx.y)
#define THREAD static_cast<int>(threadIdx.x)
#define THREADS static_cast<int>(blockDim.x)
#define BARRIER() __syncthreads()

#define bits_of __float_as_int
#define float_of __int_as_float
#define leading_zeros __clz
#define count_bits __popc
#define load_once __ldcs // so that the data does not push a kernel's tables out of the cache
#define atomic_add atomicAdd
#define atomic_or atomicOr
#define atomic_max atomicMax

#define warp_count(value) __reduce_add_sync(full_mask, value)
#define warp_min(value) __reduce_min_sync(full_mask, value)
#define warp_max(value) __reduce_max_sync(full_mask, value)
#define warp_or(value) __reduce_or_sync(full_mask, value)

namespace wirespeed::gpu {

/// What a network's tensors are stored as. The file that includes the kernels chooses.
using Element = WIRESPEED_ELEMENT;
/// The bits of a mask that a warp makes at once.
using WarpBits = unsigned;

inline constexpr int block_size = cuda::block_size;
inline constexpr int warp_size = 32;
inline constexpr unsigned full_mask = 0xFFFFFFFF;

extern __shared__ float4 shared[];

/// On Hopper, a kernel is started while the one before it ends. It must call this before it touches memory.
DEVICE void await_earlier_kernel()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

DEVICE float warp_sum(float value)
{
    for (int distance = warp_size / 2; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(full_mask, value, distance);
    }
    return value;
}

/// The sum of the values of the threads before this one.
DEVICE int warp_count_before(int value)
{
    int sum = value;
    for (int distance = 1; distance < warp_size; distance *= 2) {
        int const earlier = __shfl_up_sync(full_mask, sum, distance);
        sum += THREAD % warp_size >= distance ? earlier : 0;
    }
    return sum - value;
}

#define HAS_TENSOR_CORES

DEVICE unsigned as_halves(float low, float high)
{
    __half2 const pair = __floats2half2_rn(low, high);
    return *reinterpret_cast<unsigned const*>(&pair);
}

/// A warp's sum += a b, for 16 rows, 16 terms and 8 columns. A lane's first two sums are of row lane / 4, and the
/// others of the row eight further on.
DEVICE void multiply_add(float4& sum, uint4 a, uint2 b)
{
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
        "%3};"
        : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

template <class T>
DEVICE void copy_eight(T const* from, T* to)
{
#pragma unroll
    for (int part = 0; part < 8 * sizeof(T) / sizeof(uint4); ++part) {
        reinterpret_cast<uint4*>(to)[part] = reinterpret_cast<uint4 const*>(from)[part];
    }
}

template <class T>
DEVICE void load_eight(T const* address, float* floats)
{
    alignas(16) T stored[8];
    copy_eight(address, stored);
#pragma unroll
    for (int lane = 0; lane < 8; ++lane) {
        floats[lane] = static_cast<float>(stored[lane]);
    }
}

template <class T>
DEVICE void store_eight(float const* floats, T* address)
{
    alignas(16) T stored[8];
#pragma unroll
    for (int lane = 0; lane < 8; ++lane) {
        stored[lane] = static_cast<T>(floats[lane]);
    }
    copy_eight(stored, address);
}

} // namespace wirespeed::gpu

#endif

#define Memory GLOBAL char*
#define AT(Type, memory, offset) ((GLOBAL Type*)((memory) + (offset)))
#define ROW(Type, memory, array, row)                                                                                  \
    AT(Type, memory, (array).start + (Offset)(unsigned)(row) * (unsigned)(array).pitch)

/// For kernels with a thread for each column of each row.
#define COLUMN (BLOCK_Y * block_size + THREAD)
#define WARP (THREAD / warp_size)
#define LANE (THREAD % warp_size)

#define FOR_UNROLLED(header) _Pragma("unroll") for (header)
/// For a loop of a few rounds, which unrolling would only make longer.
#define FOR_ROLLED(header) _Pragma("unroll 1") for (header)

/// Runs `use` for each `index` from `first` up to `end` in steps, with `value` set to `load`. A thread loads `Count` at
/// once, so that it waits for memory that much less often; beyond the end, it loads the last again.
#define FOR_LOADED(Count, Type, value, index, first, end, step, load, use)                                             \
    FOR_ROLLED (int batch_start = (first); batch_start < (end); batch_start += (Count) * (step)) {                     \
        Type batch[Count];                                                                                             \
        FOR_UNROLLED (int slot = 0; slot < (Count); ++slot) {                                                          \
            int const index = min(batch_start + slot * (int)(step), (end)-1);                                          \
            batch[slot] = (load);                                                                                      \
        }                                                                                                              \
        FOR_UNROLLED (int slot = 0; slot < (Count); ++slot) {                                                          \
            int const index = batch_start + slot * (step);                                                             \
            Type const value = batch[slot];                                                                            \
            if (index < (end))                                                                                         \
                use                                                                                                    \
        }                                                                                                              \
    }

/// Of a number from 0 to 2^20 and the integer whose `inverse` this is. A card is slow to divide.
DEVICE int quotient(int number, float inverse)
{
    return (int)(((float)number + 0.5F) * inverse);
}
