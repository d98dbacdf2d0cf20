#pragma once

#include "runtime/gpu/kernels/block.cl"
#include "steps/refine/rules.hpp"

#ifdef HAS_TENSOR_CORES

/// `refine_pixel` on tensor cores.
namespace wirespeed::gpu {

static_assert(int{fragment_count} % warps == 0);

/// A block writes both layers' weights as B operands: [step][tile].
DEVICE void write_fragments(float const* weights, uint2 (*fragments)[warp_size])
{
    FOR_UNROLLED (int round = 0; round < int{fragment_count} / warps; ++round) {
        int const fragment = round * warps + WARP;
        bool const is_first = fragment < first_steps * first_tiles;
        int const own = is_first ? fragment : fragment - first_steps * first_tiles;
        int const step = is_first ? own / first_tiles : own / second_tiles;
        int const tile = is_first ? own % first_tiles : own % second_tiles;
        int const width = is_first ? first_width : second_width;
        auto const pair = [&](int input) {
            float const* const start = weights + (is_first ? 0 : second_weights) + input * width + 8 * tile + LANE / 4;
            return as_halves(start[0], start[width]) & (input < 2 * patch_pixels ? ~0U : 0U);
        };
        fragments[fragment][LANE] = {pair(16 * step + LANE % 4 * 2), pair(16 * step + LANE % 4 * 2 + 8)};
    }
}

DEVICE float4 starting_sums(float const* biases, int tile)
{
    float2 const own = reinterpret_cast<float2 const*>(biases)[4 * tile + LANE % 4];
    return {own.x, own.y, own.x, own.y};
}

DEVICE float4 rectified(float4 sums)
{
    return {fmaxf(sums.x, 0), fmaxf(sums.y, 0), fmaxf(sums.z, 0), fmaxf(sums.w, 0)};
}

/// The network's results for a warp's pixels. Each four lanes name two of them, and get theirs.
DEVICE float2 refine_sixteen(RefinedPlane plane, float const* weights, uint2 const (*fragments)[warp_size], int row,
                             int upper, int lower)
{
    auto const* const corner = reinterpret_cast<float2 const*>(pixel_at(plane, row - patch_rows / 2, 0));
    auto const input = [&](int slice, int pixel) {
        pixel = min(pixel, patch_pixels - 1); // the rest have no weight
        float2 const values =
            corner[pixel / patch_slices * (plane.image_pitch / 2) + patch_offset(pixel % patch_slices) + slice];
        return as_halves(values.x, values.y);
    };
    float4 first[first_tiles];
    FOR_UNROLLED (int tile = 0; tile < first_tiles; ++tile) {
        first[tile] = starting_sums(weights + first_biases, tile);
    }
    FOR_UNROLLED (int step = 0; step < first_steps; ++step) {
        int const pixel = 8 * step + LANE % 4;
        uint4 const inputs = {input(upper, pixel), input(lower, pixel), input(upper, pixel + 4),
                              input(lower, pixel + 4)};
        FOR_UNROLLED (int tile = 0; tile < first_tiles; ++tile) {
            multiply_add(first[tile], inputs, fragments[step * first_tiles + tile][LANE]);
        }
    }

    float2 results = {0, 0};
    FOR_UNROLLED (int tile = 0; tile < second_tiles; ++tile) {
        float4 second = starting_sums(weights + second_biases, tile);
        FOR_UNROLLED (int step = 0; step < second_steps; ++step) {
            float4 const a = rectified(first[2 * step]);
            float4 const b = rectified(first[2 * step + 1]);
            multiply_add(second, {as_halves(a.x, a.y), as_halves(a.z, a.w), as_halves(b.x, b.y), as_halves(b.z, b.w)},
                         fragments[first_steps * first_tiles + step * second_tiles + tile][LANE]);
        }
        second = rectified(second);
        float4 const last = starting_sums(weights + last_weights, tile);
        results = plus(results, {second.x * last.x + second.y * last.y, second.z * last.x + second.w * last.y});
    }
    FOR_UNROLLED (int distance = 1; distance < 4; distance *= 2) {
        results = plus(results, {__shfl_xor_sync(full_mask, results.x, distance),
                                 __shfl_xor_sync(full_mask, results.y, distance)});
    }
    float const bias = weights[last_weights + second_width];
    return plus(results, {bias, bias});
}

} // namespace wirespeed::gpu

#endif
