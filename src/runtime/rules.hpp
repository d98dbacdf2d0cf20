#pragma once

/// Rules are arithmetic on single samples, written once for every device. They keep to what C++, CUDA and OpenCL C have
/// in common: no references, templates, overloads or library calls. These are the ones that several steps use.

#if defined(__OPENCL_VERSION__)
#define WIRESPEED_RULE static inline __attribute__((always_inline)) // or PoCL gets rules with barriers wrong
#define WIRESPEED_GLOBAL __global
#define WIRESPEED_LOCAL __local
#define WIRESPEED_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define WIRESPEED_ROOT sqrt
#define WIRESPEED_OVER_ROOT(a, b) ((a)*rsqrt(b))
#define WIRESPEED_LESSER fmin
#define WIRESPEED_GREATER fmax
#define WIRESPEED_SIZE fabs
#define WIRESPEED_COUNT_BITS (int)popcount
#define WIRESPEED_ADD(sum, count) atomic_add(sum, count)
#define WIRESPEED_FOR_UNROLLED(header) _Pragma("unroll") for (header)
#elif defined(__CUDACC__)
#define WIRESPEED_RULE __device__ inline
#define WIRESPEED_GLOBAL
#define WIRESPEED_LOCAL
#define WIRESPEED_BARRIER() __syncthreads()
#define WIRESPEED_ROOT sqrtf
#define WIRESPEED_OVER_ROOT(a, b) ((a)*rsqrtf(b))
#define WIRESPEED_LESSER fminf
#define WIRESPEED_GREATER fmaxf
#define WIRESPEED_SIZE fabsf
#define WIRESPEED_COUNT_BITS __popc
#define WIRESPEED_ADD(sum, count) atomicAdd(sum, count)
#define WIRESPEED_FOR_UNROLLED(header) _Pragma("unroll") for (header)
#else
#define WIRESPEED_RULE inline
#define WIRESPEED_GLOBAL
#define WIRESPEED_LOCAL
#define WIRESPEED_BARRIER()
#define WIRESPEED_ROOT __builtin_sqrtf
#define WIRESPEED_OVER_ROOT(a, b) ((a) / __builtin_sqrtf(b))
#define WIRESPEED_LESSER(a, b) ((a) < (b) ? (a) : (b))
#define WIRESPEED_GREATER(a, b) ((a) > (b) ? (a) : (b))
#define WIRESPEED_SIZE __builtin_fabsf
#define WIRESPEED_COUNT_BITS __builtin_popcount
#define WIRESPEED_ADD(sum, count) (*(sum) += (count))
#define WIRESPEED_FOR_UNROLLED(header) _Pragma("GCC unroll 16") for (header)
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
    float pedestal; ///< ADC counts
    float noise;    ///< its RMS over what its wire should have, or in counts if that is not known; 0 if not measured
    float sigma;    ///< electrons per tick: the noise that the threshold comes from
    float rms; ///< electrons per tick: that of single ticks, where `sigma` is that of slices; only MeasureNoise sets it
    int pulses;     ///< segments that stand far out of that noise
    int is_cleaned; ///< whether shared noise or a line has been taken from it
    int faults;     ///< segments whose Finding is to be reported
    int overflows;  ///< whether any of its charge is not finite
    int rois;
};

/// What a frame's result starts with. PackedCharge has the rest.
struct ResultTotals {
    int rois;
    int samples;
};

/// Faults are sought in segments of a row. Each is one word of a mask of recorded ticks. A window has at most so many.
enum { segment_ticks = 32, most_segments = 512 };

/// The bits of a float that an estimate of noise keeps. They are good to 0.4 %.
enum { coarse_bits = 0x7FFF8000 };

/// What the steps find in one segment: a reason to mask it, and flags.
enum Finding {
    found_nothing,
    found_garbled,
    found_stuck,
    found_dip,
    reason_bits = 7,
    within_long_pulse = 8,
    found_saturated = 16, ///< from the tick in bits 5 to 9 to that in bits 10 to 14
};

/// The threads that share a rule which is written for several. The CPU gives it one.
struct ThreadShare {
    int own;
    int count;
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

WIRESPEED_RULE float lesser(float a, float b)
{
    return WIRESPEED_LESSER(a, b);
}

WIRESPEED_RULE float greater(float a, float b)
{
    return WIRESPEED_GREATER(a, b);
}

WIRESPEED_RULE float magnitude(float value)
{
    return WIRESPEED_SIZE(value);
}

WIRESPEED_RULE float root(float value)
{
    return WIRESPEED_ROOT(value);
}

/// `value / root(square)`, to within a few roundings.
WIRESPEED_RULE float over_root(float value, float square)
{
    return WIRESPEED_OVER_ROOT(value, square);
}

/// sin(2 pi turns), good to 1e-4.
WIRESPEED_RULE float sine_of(float turns)
{
    float const part = turns - (float)(int)(turns + (turns < 0.F ? -0.5F : 0.5F));
    float const x = greater(lesser(part, 0.5F - part), -0.5F - part); // within a quarter turn of zero
    return x * (6.2812802F + x * x * (-41.095269F + x * x * 73.585515F));
}

WIRESPEED_RULE float cosine_of(float turns)
{
    return sine_of(turns + 0.25F);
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
    return words && (words[index >> 5] >> (index & 31) & 1U) != 0; // NOLINT(readability-implicit-bool-conversion)
}

/// The position of the lowest set bit; 32 if there is none.
WIRESPEED_RULE int lowest_bit(unsigned bits)
{
    return WIRESPEED_COUNT_BITS(~bits & (bits - 1));
}

/// The first index from `index` onwards whose bit in `words` equals `set`, or `count` if there is none.
WIRESPEED_RULE int next_bit(WIRESPEED_GLOBAL unsigned const* words, int count, int index, bool set)
{
    while (index < count) {
        unsigned const ahead = (set ? words[index / 32] : ~words[index / 32]) >> (index % 32);
        if (ahead != 0) {
            return clamped(index + lowest_bit(ahead), 0, count);
        }
        index += 32 - index % 32;
    }
    return count;
}

} // namespace wirespeed::rules
