#pragma once

#include "steps/refine/arguments.hpp"
#include "steps/refine/halves.cl"
#include "steps/rois/kernels.cl"

namespace wirespeed::gpu {

DEVICE RefinedPlane refined_plane(Memory arena, RefinePass pass)
{
    RefinedPlane const plane = {ROW(unsigned, arena, pass.lists.mask, 0),
                                ROW(float, arena, pass.image, patch_rows / 2) + 2 * patch_reach,
                                pass.gauss.rows,
                                pass.gauss.columns,
                                pass.lists.mask.columns,
                                pass.image.columns,
                                pass.anchor_slices,
                                *AT(float, arena, pass.unit)};
    return plane;
}

/// Its level is not yet known. Rows have room for whole blocks.
DEVICE BlockLevel sum_block(RefinedPlane plane, GLOBAL float const* gauss, GLOBAL unsigned const* masked, int row,
                            int block)
{
    int const first = block * block_slices;
    float samples[block_slices];
    load_eight(gauss + first, samples);
    unsigned const skipped = (rois_of(plane, row)[first / 32] | (masked ? masked[first / 32] : 0U)) >> (first % 32) |
                             ~0U << min(plane.slices - first, (int)block_slices);
    BlockLevel sums = {0, (float)count_bits(~skipped), is_near_roi(plane, row, block) ? 0 : unknown()};
    FOR_UNROLLED (int along = 0; along < block_slices; ++along) {
        sums.samples += (skipped >> along & 1U) == 0 ? samples[along] : 0;
    }
    return sums;
}

/// A block for each row of the image. A thread first takes an ROI or a block of slices, and then single ones.
KERNEL(prepare_patches)
{
#ifdef HAS_TENSOR_CORES
    if (BLOCK_X == 0) { // it has only a border to write
        write_fragments(AT(float, other, args.weights), reinterpret_cast<uint2(*)[warp_size]>(arena + args.fragments));
    }
#endif
    LOCAL BlockLevel* const blocks = (LOCAL BlockLevel*)shared + 1; // with an empty one at either end
    RefinedPlane const plane = refined_plane(arena, args);
    bool const is_border = BLOCK_X < patch_rows / 2 || BLOCK_X - patch_rows / 2 >= plane.rows;
    GLOBAL float* const line = ROW(float, arena, args.image, BLOCK_X);
    for (int index = THREAD; index < (is_border ? args.image.columns : 2 * patch_reach); index += block_size) {
        line[index] = 0;
        line[args.image.columns - 1 - index] = 0;
    }
    int const row = is_border ? 0 : BLOCK_X - patch_rows / 2;
    int const slices = is_border ? 0 : plane.slices;
    RoiCounts const none = {0, 0, 0};
    RoiCounts const counts = is_border ? none : counts_of(arena, args.lists, row);
    GLOBAL float const* const gauss = ROW(float, arena, args.gauss, row);
    GLOBAL unsigned const* const masked = masked_slices_of(arena, args.masks, row);
    GLOBAL ListedRoi const* const rois = ROW(ListedRoi, arena, args.lists.rois, row);
    GLOBAL Baseline* const baselines = ROW(Baseline, arena, args.baselines, row);
    for (int roi = block_size - 1 - THREAD; roi < counts.rois; roi += block_size) { // by the threads that have no block
        baselines[roi] = roi_baseline(plane, gauss, masked, row, rois[roi].first);
    }
    bool const is_silent = !is_live(arena, args.masks, row);
    int const count = (slices + block_slices - 1) / block_slices;
    for (int block = THREAD - 1; block <= count; block += block_size) {
        BlockLevel const empty = {0, 0, 0};
        blocks[block] = block >= 0 && block < count ? sum_block(plane, gauss, masked, row, block) : empty;
    }
    BARRIER();
    for (int block = THREAD; block < count; block += block_size) {
        if (blocks[block].level != unknown()) {
            blocks[block].level = (blocks[block - 1].samples + blocks[block].samples + blocks[block + 1].samples) /
                                  fmax(blocks[block - 1].count + blocks[block].count + blocks[block + 1].count, 1.F);
        }
    }
    BARRIER();
#pragma unroll 4
    for (int slice = THREAD; slice < slices; slice += block_size) {
        float const level = blocks[slice / block_slices].level;
        if (level != unknown() && !is_set(rois_of(plane, row), slice)) {
            put_pixel(plane, row, slice, gauss[slice] - level, 0, is_silent || is_set(masked, slice));
        }
    }
    for (int index = THREAD; index < counts.slices; index += block_size) {
        int roi = 0;
        int const slice = lit_slice(arena, args.lists, row, index, &roi);
        put_pixel(plane, row, slice, rebaselined(gauss[slice], slice - rois[roi].first, baselines[roi], false), 1,
                  is_silent || is_set(masked, slice));
    }
}

/// \param weights  a layer's for one input
DEVICE void add_input(float input, LOCAL float4 const* weights, int width, float* sums)
{
    FOR_UNROLLED (int unit = 0; unit < width; unit += 4) {
        float4 const four = weights[unit / 4];
        sums[unit] += input * four.x;
        sums[unit + 1] += input * four.y;
        sums[unit + 2] += input * four.z;
        sums[unit + 3] += input * four.w;
    }
}

/// The noise in a pixel of an ROI.
/// \param staged  the weights before the second layer's biases
DEVICE float refine_pixel(RefinedPlane plane, GLOBAL float const* weights, LOCAL float4 const* staged, float most,
                          int row, int slice)
{
    float first[first_width];
    for (int unit = 0; unit < first_width; ++unit) {
        first[unit] = weights[first_biases + unit];
    }
    for (int down = 0; down < patch_rows; ++down) {
        GLOBAL float const* const inputs = pixel_at(plane, row + down - patch_rows / 2, slice);
        FOR_UNROLLED (int along = 0; along < 2 * patch_slices; ++along) {
            add_input(inputs[2 * patch_offset(along / 2) + along % 2],
                      staged + (down * 2 * patch_slices + along) * first_width / 4, first_width, first);
        }
    }
    float second[second_width];
    for (int unit = 0; unit < second_width; ++unit) {
        second[unit] = weights[second_biases + unit];
    }
    FOR_UNROLLED (int input = 0; input < first_width; ++input) {
        add_input(greater(first[input], 0.F), staged + (second_weights + input * second_width) / 4, second_width,
                  second);
    }
    return correction_from(plane, last_layer(second, weights), most);
}

/// A block for each row. Shared memory gives one value to many threads faster than the cache does.
KERNEL(refine_rois)
{
    SHARED float4 staged[second_biases / 4];
    int const count = counts_of(arena, args.lists, BLOCK_X).slices;
    for (int four = THREAD; count > 0 && four < second_biases / 4; four += THREADS) {
        staged[four] = AT(float4, other, args.weights)[four];
    }
    BARRIER();
    RefinedPlane const plane = refined_plane(arena, args);
    for (int index = THREAD; index < count; index += THREADS) {
        int roi = 0;
        int const slice = lit_slice(arena, args.lists, BLOCK_X, index, &roi);
        ROW(float, arena, args.corrections, BLOCK_X)
        [slice] = refine_pixel(plane, AT(float, other, args.weights), staged, args.most_correction, BLOCK_X, slice);
    }
}

#ifdef HAS_TENSOR_CORES
/// A warp takes 16 pixels at a time.
KERNEL(refine_in_halves)
{
    auto const* const fragments = reinterpret_cast<uint2 const(*)[warp_size]>(arena + args.fragments);
    int const count = counts_of(arena, args.lists, BLOCK_X).slices;
    float const* const weights = AT(float, other, args.weights);
    RefinedPlane const plane = refined_plane(arena, args);
    for (int first = 16 * (warps * BLOCK_Y + WARP); first < count; first += 16 * warps * refining_blocks) {
        int roi = 0;
        int const upper = lit_slice(arena, args.lists, BLOCK_X, min(first + LANE / 4, count - 1), &roi);
        int const lower = lit_slice(arena, args.lists, BLOCK_X, min(first + 8 + LANE / 4, count - 1), &roi);
        float2 const results = refine_sixteen(plane, weights, fragments, BLOCK_X, upper, lower);
        if (LANE % 4 < 2) {
            ROW(float, arena, args.corrections, BLOCK_X)
            [LANE % 4 == 0 ? upper : lower] =
                correction_from(plane, LANE % 4 == 0 ? results.x : results.y, args.most_correction);
        }
    }
}
#endif

} // namespace wirespeed::gpu
