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

/// The first slice of the ROI that a slice is in.
DEVICE int roi_start(GLOBAL unsigned const* rois, int slice)
{
    int word = slice / 32;
    unsigned gaps = ~rois[word] & ((1U << slice % 32) - 1);
    while (gaps == 0 && word > 0) {
        gaps = ~rois[--word];
    }
    return 32 * word + 32 - (int)leading_zeros(gaps);
}

/// A block for each row of the image. A thread first takes a block of slices, and then single ones.
KERNEL(prepare_patches)
{
    SHARED float levels[2 * most_segments]; // `unknown()` for a block that is not needed
    RefinedPlane const plane = refined_plane(arena, args);
    int const row = BLOCK_X - patch_rows / 2;
    bool const is_border = row < 0 || row >= plane.rows;
    GLOBAL float* const line = ROW(float, arena, args.image, BLOCK_X);
    for (int index = THREAD; index < (is_border ? args.image.columns : patch_slices - 1); index += block_size) {
        line[index] = 0;
        line[args.image.columns - 1 - index] = 0;
    }
    int const slices = is_border ? 0 : plane.slices;
    GLOBAL float const* const gauss = ROW(float, arena, args.gauss, row);
    GLOBAL unsigned const* const rois = rois_of(plane, row);
    GLOBAL unsigned const* const masked = is_border ? 0 : masked_slices_of(arena, args.masks, row);
    GLOBAL float* const lines =
        ROW(float, arena, args.corrections, row); // each ROI's is at its start, until they are needed
    for (int block = THREAD; block * block_slices < slices; block += block_size) {
        levels[block] = is_near_roi(plane, row, block) ? block_level(plane, gauss, masked, row, block) : unknown();
        int const first = block * block_slices;
        unsigned const own = rois[first / 32] >> (first % 32) & 255U;
        unsigned starts = own & ~(own << 1 | (first > 0 && is_set(rois, first - 1) ? 1U : 0U));
        for (; starts != 0; starts &= starts - 1) {
            int const start = first + (int)count_bits(~starts & (starts - 1));
            Baseline const baseline = roi_baseline(plane, gauss, masked, row, start);
            lines[start] = baseline.level;
            if (start + 1 < slices) {
                lines[start + 1] = baseline.slope;
            }
        }
    }
    BARRIER();
    for (int slice = THREAD; slice < slices; slice += block_size) {
        if (levels[slice / block_slices] != unknown()) {
            bool const is_inside = is_set(rois, slice);
            int const start = is_inside ? roi_start(rois, slice) : slice;
            Baseline const baseline = {is_inside ? lines[start] : levels[slice / block_slices],
                                       slice > start ? lines[start + 1] : 0};
            put_pixel(plane, row, slice, rebaselined(gauss[slice], slice - start, baseline, false), is_inside ? 1 : 0,
                      !is_live(arena, args.masks, row) || is_set(masked, slice));
        }
    }
}

/// Some small blocks for each row. Their threads take the pixels of its ROIs in order, so that few warps are part full.
KERNEL(refine_rois)
{
    RefinedPlane const plane = refined_plane(arena, args);
    GLOBAL unsigned const* const rois = rois_of(plane, BLOCK_X);
    int word = 0;
    int before = 0; // pixels, in the words before that
    for (int index = BLOCK_Y * THREADS + THREAD;; index += refining_blocks * THREADS) {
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
