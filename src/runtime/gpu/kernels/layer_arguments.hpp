#pragma once

#include "runtime/gpu/kernels/tensor_arguments.hpp"

/// The kernels of a network's layers that all drivers have in common.
namespace wirespeed::gpu {

/// One source's share of a pass's channels.
struct ScalingPass {
    Source source;
    Epilogue epilogue;
    Offset scale; ///< these two are in the other buffer
    Offset shift;
    int scales; ///< or else they are not read
    int first_channel;
};

DECLARE_KERNEL(gather_and_scale, ScalingPass);
/// The same, but quicker, for a source that is enlarged bilinearly. It takes no addend.
DECLARE_KERNEL(interpolate_and_scale, ScalingPass);

/// For each thread of those two.
enum { gathered_rows = 4, interpolated_rows = 16 };

struct ConvolutionPass {
    Source source;
    Epilogue epilogue;
    Offset weights; ///< these two are in the other buffer
    Offset bias;
    int height; ///< of the source, as it is seen
    int width;
    int taps_down;
    int taps_across;
    int stride_down;
    int stride_across;
    int padding_top;
    int padding_left;
};

DECLARE_KERNEL(convolve_depthwise, ConvolutionPass);

/// Blocks that share the sums over an image. These are added in a fixed order, so the result repeats to the bit.
enum { image_parts = 1024 };

struct MomentsPass {
    Tensor image;
    Offset moments;      ///< [channel][part]: a sum and a sum of squares
    Offset result;       ///< the means as a pixel; or the scales that normalise the image, then the shifts
    Offset learnt_scale; ///< these two are in the other buffer
    Offset learnt_shift;
    int octets_per_block;
    float epsilon;
};

DECLARE_KERNEL(sum_moments, MomentsPass);
DECLARE_KERNEL(finish_mean, MomentsPass);
DECLARE_KERNEL(finish_normalisation, MomentsPass);

} // namespace wirespeed::gpu
