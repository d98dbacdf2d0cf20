#pragma once

/// Rules are arithmetic on single samples, written once for every device. They keep to what C++, CUDA and OpenCL C have
/// in common: no references, templates, overloads or library calls. These are the ones that several steps use.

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

/// A row that is not live counts as silent.
enum RowStatus {
    row_live,
    row_absent,
    row_masked, ///< its mask leaves too little to judge its noise by
    row_dead,
    row_noisy,
    row_not_finite,
};

/// What the steps find out about one row of one frame.
struct RowReport {
    float threshold; ///< electrons per tick, for the tight mask
    int status;      ///< a RowStatus
    /// How many recorded ticks of a live row are masked, and how many slices hold such a tick.
    int masked_ticks;
    int masked_slices;
    int bad_tick; ///< for `row_not_finite`: the first such sample,
    float bad_sample;
};

/// Recorded ticks of one row.
struct TickSpan {
    int first;
    int end; ///< one past the last
};

/// Stands for a value that could not be measured. It sorts after every real one.
WIRESPEED_RULE float unknown()
{
    return 0x1.fffffep127F;
}

WIRESPEED_RULE int clamped(int value, int least, int most)
{
    return value < least ? least : (value > most ? most : value);
}

WIRESPEED_RULE float blended(float low, float high, float weight)
{
    return (1.F - weight) * low + weight * high;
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

/// Of a row of a mask. A null one has no bit set.
WIRESPEED_RULE bool is_set(WIRESPEED_GLOBAL unsigned const* words, int index)
{
    return words && (words[index / 32] >> (index % 32) & 1U) != 0; // NOLINT(readability-implicit-bool-conversion)
}

/// The first index from `index` onwards whose bit in `words` equals `set`, or `count` if there is none.
WIRESPEED_RULE int next_bit(WIRESPEED_GLOBAL unsigned const* words, int count, int index, bool set)
{
    while (index < count) {
        unsigned const ahead = (set ? words[index / 32] : ~words[index / 32]) >> (index % 32);
        if ((ahead & 1U) != 0) {
            return index;
        }
        index += ahead == 0 ? 32 - index % 32 : ((ahead & 15U) == 0 ? 4 : 1);
    }
    return count;
}

} // namespace wirespeed::rules
