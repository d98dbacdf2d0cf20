#pragma once

#include "steps/mask/kernels.cl"
#include "steps/refine/arguments.hpp"

namespace wirespeed::gpu {

DEVICE RefinedPlane refined_plane(Memory arena, RefinePass pass)
{
    RefinedPlane const plane = {ROW(unsigned, arena, pass.rois, 0),
                                ROW(float, arena, pass.image, patch_rows / 2) + (patch_slices - 1),
                                pass.rois.rows,
                                pass.gauss.columns,
                                pass.rois.columns,
                                pass.image.columns,
                                pass.anchor_slices,
                                *AT(float, arena, pass.unit)};
    return plane;
}

/// A block for each row of the image, and a thread for each block of slices.
KERNEL(prepare_patches)
{
    RefinedPlane const plane = refined_plane(arena, args);
    int const row = BLOCK_X - patch_rows / 2;
    bool const is_border = row < 0 || row >= plane.rows;
    GLOBAL float* const line = ROW(float, arena, args.image, BLOCK_X);
    for (int index = THREAD; index < (is_border ? args.image.columns : patch_slices - 1); index += block_size) {
        line[index] = 0;
        line[args.image.columns - 1 - index] = 0;
    }
    for (int block = THREAD; !is_border && block * block_slices < plane.slices; block += block_size) {
        if (is_near_roi(plane, row, block)) {
            prepare_block(plane, ROW(float, arena, args.gauss, row), masked_slices_of(arena, args.masks, row),
                          is_live(arena, args.masks, row), row, block);
        }
    }
}

/// A block for each row. Its threads take the pixels of its ROIs in order, so that few warps are part full.
KERNEL(refine_rois)
{
    RefinedPlane const plane = refined_plane(arena, args);
    GLOBAL unsigned const* const rois = rois_of(plane, BLOCK_X);
    int word = 0;
    int before = 0; // pixels, in the words before that
    for (int index = THREAD;; index += block_size) {
        for (; word < plane.words && before + (int)count_bits(rois[word]) <= index; ++word) {
            before += (int)count_bits(rois[word]);
        }
        if (word == plane.words) {
            return;
        }
        unsigned bits = rois[word];
        for (int skipped = before; skipped < index; ++skipped) {
            bits &= bits - 1;
        }
        int const slice = 32 * word + (int)count_bits(~bits & (bits - 1));
        ROW(float, arena, args.corrections, BLOCK_X)
        [slice] = refine_pixel(plane, AT(float, other, args.weights), args.most_correction, BLOCK_X, slice);
    }
}

} // namespace wirespeed::gpu
