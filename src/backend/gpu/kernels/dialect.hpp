#pragma once

/// All that differs between CUDA C++ and OpenCL C 1.2, for the kernels in this folder.
///
/// A kernel is given `arena`, the memory of its frame; `other`, a second buffer such as a plan's tables; `shared`, as
/// much of the block's own memory as its launch asked for; and `given`, its struct from arguments.hpp.
///
/// A block's threads form teams, which exchange values without a barrier. A team is a warp in CUDA. OpenCL promises no
/// such thing, so there it is one thread.

#ifdef __OPENCL_VERSION__

// block_size, ticks_per_slice and slices_per_word come as compiler options.
#define KERNEL(name, Arguments) __kernel void name(Memory arena, Memory other, LOCAL float* shared, Arguments given)
#define DEVICE static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local

#define OWN_ROW ((int)get_group_id(0))
#define OWN_PART ((int)get_group_id(1))
#define THREAD ((int)get_local_id(0))
#define THREADS ((int)get_local_size(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define bits_of as_int
#define float_of as_float
#define leading_zeros clz
#define count_bits popcount

enum { team_size = 1 };
#define team_sum(value) (value)
#define team_count(value) (value)
#define team_min(value) (value)
#define team_max(value) (value)
#define team_or(value) (value)
#define team_count_before(value) 0

typedef float Element;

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

#include "backend/cuda/kernel_table.hpp"
#include "core/grid.hpp"

#include <cuda_fp16.h>

#include <cfloat>
#include <climits>

#define KERNEL(name, Arguments)                                                                                        \
    static __global__ void name(Memory, Memory, __grid_constant__ Arguments const);                                    \
    static cuda::KernelEntry const name##_entry(#name, sizeof(Element), reinterpret_cast<void const*>(&name));         \
    static __global__ void name(Memory arena, Memory other, __grid_constant__ Arguments const given)
#define DEVICE static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define SHARED __shared__

#define OWN_ROW static_cast<int>(blockIdx.x)
#define OWN_PART static_cast<int>(blockIdx.y)
#define THREAD static_cast<int>(threadIdx.x)
#define THREADS static_cast<int>(blockDim.x)
#define BARRIER() __syncthreads()

#define bits_of __float_as_int
#define float_of __int_as_float
#define leading_zeros __clz
#define count_bits __popc
#define atomic_add atomicAdd
#define atomic_or atomicOr

#define team_count(value) __reduce_add_sync(whole_warp, value)
#define team_min(value) __reduce_min_sync(whole_warp, value)
#define team_max(value) __reduce_max_sync(whole_warp, value)
#define team_or(value) __reduce_or_sync(whole_warp, value)

namespace wirespeed::gpu {

/// What a network's tensors are stored as. The file that includes the kernels chooses.
using Element = WIRESPEED_ELEMENT;

inline constexpr int block_size = cuda::block_size;
inline constexpr int team_size = 32;
inline constexpr unsigned whole_warp = 0xFFFFFFFF;

extern __shared__ __align__(16) float shared[];

DEVICE float team_sum(float value)
{
    for (int distance = team_size / 2; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(whole_warp, value, distance);
    }
    return value;
}

/// The sum of the values of the threads before this one.
DEVICE int team_count_before(int value)
{
    int sum = value;
    for (int distance = 1; distance < team_size; distance *= 2) {
        int const earlier = __shfl_up_sync(whole_warp, sum, distance);
        sum += THREAD % team_size >= distance ? earlier : 0;
    }
    return sum - value;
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
#define ROW(Type, memory, lines, row) AT(Type, memory, (lines).start + (Offset)(row) * (lines).pitch)

/// For kernels with a thread for each column of each row.
#define OWN_COLUMN (OWN_PART * block_size + THREAD)
#define TEAM (THREAD / team_size)
#define TEAM_RANK (THREAD % team_size)
