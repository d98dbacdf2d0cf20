#pragma once

#include "steps/apply/rules.hpp"
#include "steps/infer/rules.hpp"

namespace wirespeed::rules {

// NOLINTBEGIN(modernize-avoid-c-arrays)

/// The network sees a patch of rows by slices round a pixel, with two numbers for each: its charge, and whether it is
/// in an ROI (1), outside (0) or masked (-1). Two hidden layers follow, each with a ReLU.
enum {
    patch_rows = 5,
    patch_slices = 9,
    patch_reach = 8, ///< slices from its middle to either end
    first_width = 32,
    second_width = 16,
    block_slices = 8, ///< of a row, that are prepared together

    // Where each part of the weights starts. A layer's are [input][output], and its biases follow them.
    first_biases = patch_rows * patch_slices * 2 * first_width,
    second_weights = first_biases + first_width,
    second_biases = second_weights + first_width * second_width,
    last_weights = second_biases + second_width,
    refinement_weights = last_weights + second_width + 1,
};

/// On tensor cores, a step of a layer's sum takes 16 inputs, and a tile gives 8 outputs.
enum {
    patch_pixels = patch_rows * patch_slices,
    first_steps = (2 * patch_pixels + 15) / 16,
    first_tiles = first_width / 8,
    second_steps = first_width / 16,
    second_tiles = second_width / 8,
    fragment_count = first_steps * first_tiles + second_steps * second_tiles,
    fragment_bytes = 16 * 8 * 2,
};

/// In slices from the middle: 0, 1, 2, 4 and 8 each way. The far ones tell a wide pulse from a raised baseline.
WIRESPEED_RULE int patch_offset(int along)
{
    int const step = along - patch_slices / 2;
    return step < 0 ? -(1 << (-step - 1)) : (1 << step) / 2;
}

/// One plane. Its image has a border of zeros, half a patch wide.
struct RefinedPlane {
    WIRESPEED_GLOBAL unsigned const* rois;
    WIRESPEED_GLOBAL float* image; ///< at the first pixel within the border
    int rows;
    int slices;
    int words;       ///< from one row of `rois` to the next
    int image_pitch; ///< floats
    int anchor_slices;
    float unit; ///< the plane's noise
};

WIRESPEED_RULE WIRESPEED_GLOBAL unsigned const* rois_of(RefinedPlane plane, int row)
{
    return plane.rois + (long)row * plane.words;
}

WIRESPEED_RULE WIRESPEED_GLOBAL float* pixel_at(RefinedPlane plane, int row, int slice)
{
    return plane.image + ((long)row * plane.image_pitch + (long)slice * 2);
}

/// Whether any patch reaches into a block.
WIRESPEED_RULE bool is_near_roi(RefinedPlane plane, int row, int block)
{
    int const first = clamped(block * block_slices - patch_reach, 0, plane.slices);
    int const end = clamped((block + 1) * block_slices + patch_reach, 0, plane.slices);
    unsigned bits = 0;
    for (int near = clamped(row - patch_rows / 2, 0, plane.rows);
         near < clamped(row + patch_rows / 2 + 1, 0, plane.rows); ++near) {
        WIRESPEED_GLOBAL unsigned const* const words = rois_of(plane, near);
        bits |= words[first / 32] >> (first % 32) | words[(end - 1) / 32] << 1 << (31 - first % 32);
    }
    return (bits & ((1U << (end - first)) - 1)) != 0;
}

/// Of those slices from `first` up to `end` that `can_anchor`.
WIRESPEED_RULE Anchor slice_anchor(WIRESPEED_GLOBAL float const* gauss, WIRESPEED_GLOBAL unsigned const* rois,
                                   WIRESPEED_GLOBAL unsigned const* masked, int slices, int origin, int first, int end)
{
    Anchor anchor = {0.F, 0, 0};
    for (int slice = clamped(first, 0, slices), stop = clamped(end, 0, slices); slice < stop; ++slice) {
        float const sample = gauss[slice];
        unsigned const hidden = masked ? masked[slice / 32] : 0U; // NOLINT(readability-implicit-bool-conversion)
        bool const counts = ((rois[slice / 32] | hidden) >> (slice % 32) & 1U) == 0;
        anchor.samples += counts ? sample : 0.F;
        anchor.offsets += counts ? slice - origin : 0;
        anchor.count += counts ? 1 : 0;
    }
    return anchor;
}

WIRESPEED_RULE void put_pixel(RefinedPlane plane, int row, int slice, float charge, float kind, bool is_masked)
{
    WIRESPEED_GLOBAL float* const pixel = pixel_at(plane, row, slice);
    pixel[0] = is_masked ? 0.F : scaled_feature(charge, 0.3F, plane.unit);
    pixel[1] = is_masked ? -1.F : kind;
}

/// What is taken from the pixels of the ROI that begins at `start`.
/// \param gauss  the row's slices;  masked  may be null
WIRESPEED_RULE Baseline roi_baseline(RefinedPlane plane, WIRESPEED_GLOBAL float const* gauss,
                                     WIRESPEED_GLOBAL unsigned const* masked, int row, int start)
{
    WIRESPEED_GLOBAL unsigned const* const rois = rois_of(plane, row);
    int const stop = next_bit(rois, plane.slices, start, false);
    return baseline_through(slice_anchor(gauss, rois, masked, plane.slices, start, start - plane.anchor_slices, start),
                            slice_anchor(gauss, rois, masked, plane.slices, start, stop, stop + plane.anchor_slices));
}

/// From the network's result to electrons per tick, within `most` times the plane's noise.
WIRESPEED_RULE float correction_from(RefinedPlane plane, float result, float most)
{
    return over_root(plane.unit * most * result, most * most + result * result);
}

/// \param second  the sums of the second layer
WIRESPEED_RULE float last_layer(float const* second, WIRESPEED_GLOBAL float const* weights)
{
    float result = weights[last_weights + second_width];
    for (int input = 0; input < second_width; ++input) {
        result += greater(second[input], 0.F) * weights[last_weights + input];
    }
    return result;
}

// NOLINTEND(modernize-avoid-c-arrays)

} // namespace wirespeed::rules
