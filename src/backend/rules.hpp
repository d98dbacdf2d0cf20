#pragma once

/// The arithmetic on single samples, which every back end shares. It keeps to what C++, CUDA and OpenCL C have in
/// common: no references, templates, overloads or library calls.

#ifdef __CUDACC__
#define WIRESPEED_RULE __host__ __device__ inline
#else
#define WIRESPEED_RULE inline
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

WIRESPEED_RULE struct Tap linear_tap(int pixel, int original, int enlarged, bool corners_aligned)
{
    float const corner_step = enlarged > 1 ? (float)(original - 1) / (float)(enlarged - 1) : 0.F;
    float const centred = ((float)pixel + 0.5F) * ((float)original / (float)enlarged) - 0.5F;
    float const position = corners_aligned ? (float)pixel * corner_step : (centred > 0.F ? centred : 0.F);
    int const low = clamped((int)position, 0, original - 1);
    struct Tap const tap = {low, clamped(low + 1, 0, original - 1), position - (float)low};
    return tap;
}

WIRESPEED_RULE float blended(float low, float high, float weight)
{
    return (1.F - weight) * low + weight * high;
}

/// The first slice from `slice` onwards whose bit in `words` equals `lit`, or `slices` if there is none.
WIRESPEED_RULE int next_slice(unsigned const* words, int slices, int slice, bool lit)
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

/// The mean of the samples of a row that are within `half_width` ticks of `tick`.
WIRESPEED_RULE float local_mean(float const* row, int ticks, int tick, int half_width)
{
    int const first = clamped(tick - half_width, 0, ticks - 1);
    int const last = clamped(tick + half_width, 0, ticks - 1);
    float sum = 0.F;
    for (int at = first; at <= last; ++at) {
        sum += row[at];
    }
    return sum / (float)(last - first + 1);
}

/// The straight line under an ROI.
struct Baseline {
    int origin; ///< a tick
    float level;
    float slope;
};

/// The baseline for the ticks from `first` to `last`, through anchors `gap` ticks outside them.
WIRESPEED_RULE struct Baseline baseline_under(float const* row, int ticks, int first, int last, int gap, int half_width)
{
    int const before = clamped(first - gap, 0, ticks - 1);
    int const after = clamped(last + gap, 0, ticks - 1);
    struct Baseline line = {before, 0.F, 0.F};
    if (after > before) {
        line.level = local_mean(row, ticks, before, half_width);
        line.slope = (local_mean(row, ticks, after, half_width) - line.level) / (float)(after - before);
    }
    return line;
}

WIRESPEED_RULE float rebaselined(float sample, int tick, struct Baseline line, bool clips_negative)
{
    float const charge = sample - (line.level + line.slope * (float)(tick - line.origin));
    return clips_negative && charge < 0.F ? 0.F : charge;
}

} // namespace wirespeed::rules
