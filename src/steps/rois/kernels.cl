#pragma once

#include "steps/mask/kernels.cl"
#include "steps/rois/arguments.hpp"

namespace wirespeed::gpu {

// These two are for the later steps' kernels.

DEVICE RoiCounts counts_of(Memory arena, RoiLists lists, int row)
{
    return AT(RoiCounts, arena, lists.counts)[row];
}

/// The `index`th slice of a row's ROIs, and the position of its ROI.
DEVICE int lit_slice(Memory arena, RoiLists lists, int row, int index, int* owner)
{
    *owner = ROW(int, arena, lists.owners, row)[index];
    GLOBAL ListedRoi const* const roi = ROW(ListedRoi, arena, lists.rois, row) + *owner;
    return roi->first + index - roi->earlier;
}

/// A small block for each row, and a thread for each word.
KERNEL(list_rois)
{
    GLOBAL unsigned* const words = ROW(unsigned, arena, args.lists.mask, BLOCK_X);
    int const count = args.lists.mask.columns;
    bool const is_cleared = args.clears_silent_rows != 0 && !is_live(arena, args.masks, BLOCK_X);
    for (int word = THREAD; is_cleared && word < count; word += THREADS) {
        words[word] = 0;
    }
    BARRIER();
    GLOBAL ListedRoi* const rois = ROW(ListedRoi, arena, args.lists.rois, BLOCK_X);
    for (int word = THREAD; word < count; word += THREADS) {
        RoiCounts counts = {0, 0, 0};
        unsigned before = 0; // the last bit of the word before
        for (int earlier = 0; earlier < word; before = words[earlier++] >> 31) {
            counts.rois += (int)count_bits(words[earlier] & ~(words[earlier] << 1 | before));
            counts.slices += (int)count_bits(words[earlier]);
        }
        unsigned const own = words[word];
        unsigned const starts = own & ~(own << 1 | before);
        unsigned const ends = own & ~(own >> 1 | (word + 1 < count ? words[word + 1] << 31 : 0U));
        for (unsigned rest = own; rest != 0; rest &= rest - 1) {
            int const bit = lowest_bit(rest);
            if ((starts >> bit & 1U) != 0) {
                rois[counts.rois].first = 32 * word + bit;
                rois[counts.rois++].earlier = counts.slices;
            }
            if ((ends >> bit & 1U) != 0) {
                rois[counts.rois - 1].end = 32 * word + bit + 1;
            }
            ROW(int, arena, args.lists.owners, BLOCK_X)[counts.slices++] = counts.rois - 1;
        }
        if (word + 1 == count) {
            int const beyond_frame = is_set(words, args.slices - 1) ? args.slices * ticks_per_slice - args.ticks : 0;
            counts.ticks = counts.slices * ticks_per_slice - beyond_frame;
            AT(RoiCounts, arena, args.lists.counts)[BLOCK_X] = counts;
            report_of(arena, args.masks, BLOCK_X)->rois = counts.rois;
        }
    }
}

} // namespace wirespeed::gpu
