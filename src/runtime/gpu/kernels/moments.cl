#pragma once

#include "runtime/gpu/kernels/layer_arguments.hpp"
#include "runtime/gpu/kernels/octet.cl"

/// Means and variances of a tensor's channels over the whole image.
namespace wirespeed::gpu {

/// Sums are taken about a pixel in the middle, or a mean far from zero would drown the variance in rounding.
DEVICE GLOBAL Element* pivot_pixel(Memory arena, Tensor image)
{
    return pixel_of(arena, image, image.height / 2, image.width / 2);
}

/// A block takes some octets of one part of the image, several pixels at a time.
KERNEL(sum_moments)
{
    SHARED float2 partial[block_size * octet_size];
    Tensor const image = args.image;
    int const across = args.octets_per_block;
    int const pixels_at_once = block_size / across;
    int const own_pixel = THREAD / across;
    int const channel = (BLOCK_Y * across + THREAD % across) * octet_size;
    bool const exists = channel < image.channels && own_pixel < pixels_at_once;
    Octet sums = zero_octet();
    Octet squares = zero_octet();
    if (exists) {
        Octet const pivot = load_octet(pivot_pixel(arena, image) + channel);
        for (Offset pixel = BLOCK_X * pixels_at_once + own_pixel; pixel < (Offset)image.height * image.width;
             pixel += image_parts * pixels_at_once) {
            Octet const values = load_octet(AT(Element, arena, image.start) + pixel * image.channels + channel);
            FOR_LANES (lane) {
                float const excess = values.lanes[lane] - pivot.lanes[lane];
                sums.lanes[lane] += excess;
                squares.lanes[lane] += excess * excess;
            }
        }
    }
    FOR_LANES (lane) {
        partial[THREAD * octet_size + lane] = pair_of(sums.lanes[lane], squares.lanes[lane]);
    }
    BARRIER();

    int const lane = own_pixel;
    if (exists && lane < octet_size) {
        float2 total = pair_of(0, 0);
        for (int pixel = 0; pixel < pixels_at_once; ++pixel) {
            float2 const share = partial[(pixel * across + THREAD % across) * octet_size + lane];
            total = pair_of(total.x + share.x, total.y + share.y);
        }
        AT(float2, arena, args.moments)[(channel + lane) * image_parts + BLOCK_X] = total;
    }
}

struct Moments {
    float mean;
    float variance;
};

/// Of this block's channel.
DEVICE Moments channel_moments(Memory arena, MomentsPass pass, LOCAL Reduction* reduction)
{
    float sum = 0;
    float squares = 0;
    for (int part = THREAD; part < image_parts; part += block_size) {
        float2 const share = AT(float2, arena, pass.moments)[BLOCK_X * image_parts + part];
        sum += share.x;
        squares += share.y;
    }
    float const pixels = (float)((Offset)pass.image.height * pass.image.width);
    float const excess = block_sum(reduction, sum) / pixels;
    float const variance = fmax(block_sum(reduction, squares) / pixels - excess * excess, 0.F);
    Moments const moments = {(float)pivot_pixel(arena, pass.image)[BLOCK_X] + excess, variance};
    return moments;
}

KERNEL(finish_mean)
{
    SHARED Reduction reduction;
    float const mean = channel_moments(arena, args, &reduction).mean;
    if (THREAD == 0) {
        AT(Element, arena, args.result)[BLOCK_X] = (Element)mean;
    }
}

KERNEL(finish_normalisation)
{
    SHARED Reduction reduction;
    Moments const moments = channel_moments(arena, args, &reduction);
    if (THREAD == 0) {
        float const scale = AT(float, other, args.learnt_scale)[BLOCK_X] / sqrt(moments.variance + args.epsilon);
        GLOBAL float* const result = AT(float, arena, args.result);
        result[BLOCK_X] = scale;
        result[args.image.channels + BLOCK_X] = AT(float, other, args.learnt_shift)[BLOCK_X] - scale * moments.mean;
    }
}

} // namespace wirespeed::gpu
