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

/// A block for each row of the image. A thread first takes an ROI or a block of slices, and then single ones.
KERNEL(prepare_patches)
{
    LOCAL float* const levels = (LOCAL float*)shared; // `unknown()` for a block that is not needed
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
    for (int block = THREAD; block * block_slices < slices; block += block_size) {
        levels[block] = is_near_roi(plane, row, block) ? block_level(plane, gauss, masked, row, block) : unknown();
    }
    BARRIER();
    bool const is_silent = !is_live(arena, args.masks, row);
    for (int slice = THREAD; slice < slices; slice += block_size) {
        float const level = levels[slice / block_slices];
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

/// The noise in a pixel of an ROI.
DEVICE float refine_pixel(RefinedPlane plane, GLOBAL float const* all_weights, float most, int row, int slice)
{
    GLOBAL float const* const weights = ALIGNED_FLOATS(all_weights);
    float first[first_width];
    for (int unit = 0; unit < first_width; ++unit) {
        first[unit] = weights[first_biases + unit];
    }
    for (int down = 0; down < patch_rows; ++down) {
        GLOBAL float const* const inputs = pixel_at(plane, row + down - patch_rows / 2, slice);
        FOR_UNROLLED (int along = 0; along < 2 * patch_slices; ++along) {
            float const input = inputs[2 * patch_offset(along / 2) + along % 2];
            int const start = (down * 2 * patch_slices + along) * first_width;
            FOR_UNROLLED (int unit = 0; unit < first_width; ++unit) {
                first[unit] += input * weights[start + unit];
            }
        }
    }
    float second[second_width];
    for (int unit = 0; unit < second_width; ++unit) {
        second[unit] = weights[second_biases + unit];
    }
    FOR_UNROLLED (int input = 0; input < first_width; ++input) {
        float const active = greater(first[input], 0.F);
        FOR_UNROLLED (int unit = 0; unit < second_width; ++unit) {
            second[unit] += active * weights[second_weights + input * second_width + unit];
        }
    }
    return correction_from(plane, last_layer(second, weights), most);
}

KERNEL(refine_rois)
{
    RefinedPlane const plane = refined_plane(arena, args);
    for (int index = COLUMN; index < counts_of(arena, args.lists, BLOCK_X).slices;
         index += refining_blocks * block_size) {
        int roi = 0;
        int const slice = lit_slice(arena, args.lists, BLOCK_X, index, &roi);
        ROW(float, arena, args.corrections, BLOCK_X)
        [slice] = refine_pixel(plane, AT(float, other, args.weights), args.most_correction, BLOCK_X, slice);
    }
}

#ifdef HAS_TENSOR_CORES
/// A warp takes 16 pixels at a time.
KERNEL(refine_in_halves)
{
    SHARED uint2 fragments[fragment_count][warp_size];
    int const count = counts_of(arena, args.lists, BLOCK_X).slices;
    if (count <= 16 * warps * BLOCK_Y) {
        return;
    }
    float const* const weights = AT(float, other, args.weights);
    stage_fragments(weights, fragments);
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
