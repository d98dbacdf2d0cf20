#pragma once

/// The arithmetic on single samples, which every back end shares. It keeps to what C++, CUDA and OpenCL C have in
/// common: no references, templates, overloads or library calls.

#if defined(__OPENCL_VERSION__)
#define WIRESPEED_RULE static inline
#define WIRESPEED_GLOBAL __global
#elif defined(__CUDACC__)
#define WIRESPEED_RULE __host__ __device__ inline
#define WIRESPEED_GLOBAL
#else
#define WIRESPEED_RULE inline
#define WIRESPEED_GLOBAL
#endif

namespace wirespeed::rules {

WIRESPEED_RULE int clamped(int value, int least, int most)
{
    return value < least ? least : (value > most ? most : value);
}

/// Maps the bits of a finite float to an integer, so that the order is kept. It is its own inverse.
WIRESPEED_RULE int ordered_bits(int bits)
{
    return bits < 0 ? bits ^ 0x7FFFFFFF : bits;
}

/// The position of the median among `count` sorted values: the lower one, if there are two.
WIRESPEED_RULE int median_rank(int count)
{
    return (count - 1) / 2;
}

/// The standard deviation of a Gaussian whose median absolute deviation is `deviation`.
WIRESPEED_RULE float gaussian_sigma(float deviation)
{
    return 1.4826F * deviation;
}

WIRESPEED_RULE float threshold_level(float origin, float noise, float factor, float offset)
{
    return origin + factor * noise + offset;
}

/// MP2: the two other planes see charge where this one does not.
WIRESPEED_RULE unsigned two_plane_bits(unsigned seen, unsigned tight)
{
    return seen & ~tight;
}

/// MP3: all three planes see charge.
WIRESPEED_RULE unsigned three_plane_bits(unsigned seen, unsigned tight)
{
    return seen & tight;
}

/// Where a pixel of an enlarged line reads the original: (1 - weight) * [low] + weight * [high].
struct Tap {
    int low;
    int high;
    float weight;
};

WIRESPEED_RULE int nearest_pixel(int pixel, int original, int enlarged)
{
    return clamped((int)((float)pixel * ((float)original / (float)enlarged)), 0, original - 1);
}

WIRESPEED_RULE Tap linear_tap(int pixel, int original, int enlarged, bool corners_aligned)
{
    float const corner_step = enlarged > 1 ? (float)(original - 1) / (float)(enlarged - 1) : 0.F;
    float const centred = ((float)pixel + 0.5F) * ((float)original / (float)enlarged) - 0.5F;
    float const position = corners_aligned ? (float)pixel * corner_step : (centred > 0.F ? centred : 0.F);
    int const low = clamped((int)position, 0, original - 1);
    Tap const tap = {low, clamped(low + 1, 0, original - 1), position - (float)low};
    return tap;
}

WIRESPEED_RULE float blended(float low, float high, float weight)
{
    return (1.F - weight) * low + weight * high;
}

/// An Activation with these members.
WIRESPEED_RULE float activated(float value, float low, float high, float slope, float offset, bool gates)
{
    float const line = slope * value + offset;
    float const floored = line < low ? low : line;
    float const limited = floored > high ? high : floored;
    return gates ? value * limited : limited;
}

/// The first slice from `slice` onwards whose bit in `words` equals `lit`, or `slices` if there is none.
WIRESPEED_RULE int next_slice(WIRESPEED_GLOBAL unsigned const* words, int slices, int slice, bool lit)
{
    while (slice < slices) {
        unsigned const ahead = (lit ? words[slice / 32] : ~words[slice / 32]) >> (slice % 32);
        if ((ahead & 1U) != 0) {
            return slice;
        }
        slice += ahead == 0 ? 32 - slice % 32 : ((ahead & 15U) == 0 ? 4 : 1);
    }
    return slices;
}

/// The samples that one end of a baseline rests on, as sums that threads can share.
struct Anchor {
    float samples;
    int offsets; ///< of their ticks from the ROI's first
    int count;
};

/// Sums those of the ticks `first`, `first + step` ... before `end` that are in the frame but in no ROI.
WIRESPEED_RULE Anchor anchor_over(WIRESPEED_GLOBAL float const* row, WIRESPEED_GLOBAL unsigned const* words, int ticks,
                                  int origin, int first, int end, int step)
{
    Anchor anchor = {0.F, 0, 0};
    for (int tick = first; tick < end && tick < ticks; tick += step) {
        if (tick >= 0 && (words[tick / 128] >> (tick / 4 % 32) & 1U) == 0) {
            anchor.samples += row[tick];
            anchor.offsets += tick - origin;
            anchor.count += 1;
        }
    }
    return anchor;
}

/// The straight line under an ROI.
struct Baseline {
    float level; ///< at the ROI's first tick
    float slope;
};

/// Through the means of the two anchors; level if one of them is empty, as at the ends of a frame.
WIRESPEED_RULE Baseline baseline_through(Anchor before, Anchor after)
{
    Baseline line = {0.F, 0.F};
    if (before.count > 0 && after.count > 0) {
        float const level = before.samples / (float)before.count;
        float const offset = (float)before.offsets / (float)before.count;
        line.slope =
            (after.samples / (float)after.count - level) / ((float)after.offsets / (float)after.count - offset);
        line.level = level - line.slope * offset;
    } else if (before.count + after.count > 0) {
        line.level = (before.samples + after.samples) / (float)(before.count + after.count);
    }
    return line;
}

/// Through the first and the last of an ROI's own samples. A single sample is left as it is.
WIRESPEED_RULE Baseline baseline_within(WIRESPEED_GLOBAL float const* samples, int count)
{
    Anchor const first = {samples[0], 0, count > 1 ? 1 : 0};
    Anchor const last = {samples[count - 1], count - 1, first.count};
    return baseline_through(first, last);
}

/// \param offset  ticks from the ROI's first
WIRESPEED_RULE float rebaselined(float sample, int offset, Baseline line, bool clips_negative)
{
    float const charge = sample - (line.level + line.slope * (float)offset);
    return clips_negative && charge < 0.F ? 0.F : charge;
}

} // namespace wirespeed::rules
