#include "runtime/cpu/strip_loops.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <bit>
#include <cstdint>

namespace wirespeed::cpu {

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics, modernize-avoid-c-arrays): compilers do not use these instructions unasked

namespace {

// Vectors go by reference, since `Convolve` itself is compiled for any x86-64 until it is inlined.

struct Avx2 {
    using Vector = __m256;
    static constexpr Instructions instructions = Instructions::avx2;
    static constexpr int lanes = 8;

    /// Of a strip. With more, fewer weights are loaded; with fewer, more words are zero in all of them.
    static constexpr int pixels(int channels) { return channels == 16 ? 6 : 64 / channels; }

    [[gnu::target("avx2,fma")]] static void load(Vector& vector, float const* words)
    {
        vector = _mm256_loadu_ps(words);
    }

    [[gnu::target("avx2,fma")]] static void merge_bits(Vector& bits, float const* words)
    {
        bits = _mm256_or_ps(bits, _mm256_loadu_ps(words));
    }

    [[gnu::target("avx2,fma")]] static unsigned nonzero_lanes(Vector const& bits)
    {
        __m256i const zeros = _mm256_cmpeq_epi32(_mm256_castps_si256(bits), _mm256_setzero_si256());
        return ~_mm256_movemask_ps(_mm256_castsi256_ps(zeros)) & 0xFFU;
    }

    [[gnu::target("avx2,fma")]] static void add_product(Vector& sum, float const* weights, float const* word)
    {
        sum = _mm256_fmadd_ps(_mm256_loadu_ps(weights), _mm256_set1_ps(*word), sum);
    }

    [[gnu::target("avx2,fma")]] static void add(Vector& sum, float const* words) { sum += _mm256_loadu_ps(words); }

    [[gnu::target("avx2,fma")]] static void store(Vector const& sum, float low, float high, float* words)
    {
        _mm256_storeu_ps(words, _mm256_min_ps(_mm256_set1_ps(high), _mm256_max_ps(_mm256_set1_ps(low), sum)));
    }

    template <class Loop>
    [[gnu::target("avx2,fma,bmi"), gnu::flatten]] static void run(Strip const& strip)
    {
        Loop::run(strip);
    }
};

struct Avx512 {
    using Vector = __m512;
    static constexpr Instructions instructions = Instructions::avx512;
    static constexpr int lanes = 16;
    static constexpr __mmask16 all = 0xFFFF; // the forms without a mask make GCC 12 warn of its own headers

    static constexpr int pixels(int channels) { return 192 / channels; }

    [[gnu::target("avx512f")]] static void load(Vector& vector, float const* words) { vector = _mm512_loadu_ps(words); }

    [[gnu::target("avx512f")]] static void merge_bits(Vector& bits, float const* words)
    {
        bits = _mm512_castsi512_ps(_mm512_castps_si512(bits) | _mm512_loadu_si512(words));
    }

    [[gnu::target("avx512f")]] static unsigned nonzero_lanes(Vector const& bits)
    {
        return _mm512_test_epi32_mask(_mm512_castps_si512(bits), _mm512_castps_si512(bits));
    }

    [[gnu::target("avx512f")]] static void add_product(Vector& sum, float const* weights, float const* word)
    {
        sum = _mm512_fmadd_ps(_mm512_loadu_ps(weights), _mm512_set1_ps(*word), sum);
    }

    [[gnu::target("avx512f")]] static void add(Vector& sum, float const* words) { sum += _mm512_loadu_ps(words); }

    [[gnu::target("avx512f")]] static Vector clamped(Vector const& sum, float low, float high)
    {
        return _mm512_maskz_min_ps(all, _mm512_set1_ps(high), _mm512_maskz_max_ps(all, _mm512_set1_ps(low), sum));
    }

    [[gnu::target("avx512f")]] static void store(Vector const& sum, float low, float high, float* words)
    {
        _mm512_storeu_ps(words, clamped(sum, low, high));
    }

    template <class Loop>
    [[gnu::target("avx512f,bmi"), gnu::flatten]] static void run(Strip const& strip)
    {
        Loop::run(strip);
    }
};

/// The sums are still floats.
struct Avx512Bfloat : Avx512 {
    static constexpr Instructions instructions = Instructions::avx512_bfloat;

    static constexpr int pixels(int channels) { return 384 / channels; }

    [[gnu::target("avx512f,avx512bf16")]] static void add_product(Vector& sum, float const* weights, float const* word)
    {
        Vector const pairs = _mm512_loadu_ps(weights);
        Vector const both = _mm512_set1_ps(*word);
        asm("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(pairs), "v"(both)); // its intrinsic crashes Clang 16 here
    }

    [[gnu::target("avx512f")]] static void add(Vector& sum, float const* words)
    {
        __m512i const own =
            _mm512_maskz_cvtepu16_epi32(all, _mm256_loadu_si256(reinterpret_cast<__m256i const*>(words)));
        sum += _mm512_castsi512_ps(_mm512_maskz_slli_epi32(all, own, 16));
    }

    [[gnu::target("avx512f,avx512bf16")]] static void store(Vector const& sum, float low, float high, float* words)
    {
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(words),
                            reinterpret_cast<__m256i>(_mm512_cvtneps_pbh(clamped(sum, low, high))));
    }

    template <class Loop>
    [[gnu::target("avx512f,avx512bf16,bmi"), gnu::flatten]] static void run(Strip const& strip)
    {
        Loop::run(strip);
    }
};

/// What the strip after the next will need. Without this, the search for zeros waits for memory.
template <std::ptrdiff_t StripWords>
void prefetch_ahead(float const* words)
{
    for (std::ptrdiff_t word = 2 * StripWords; word < 3 * StripWords; word += 16) {
        __builtin_prefetch(words + word);
    }
}

template <class Set, int Channels, int Pitch>
struct Convolve {
    static constexpr int pixels = Set::pixels(Channels);
    static constexpr int vectors = Channels / Set::lanes; ///< of each pixel
    static constexpr int count = pixels * vectors;
    static constexpr std::ptrdiff_t pitch = Pitch / elements_per_word(Set::instructions);
    static constexpr std::ptrdiff_t stored_words = Set::lanes / elements_per_word(Set::instructions); ///< by a vector
    static_assert(Set::lanes - 1 <= Strip::overreach);

    /// A bit for each of up to 64 words, which is set unless that word is zero for every pixel.
    static std::uint64_t nonzero_words(float const* input, int words)
    {
        std::uint64_t found = 0;
        for (int first = 0; first < words; first += Set::lanes) {
            typename Set::Vector bits;
            Set::load(bits, input + first);
#pragma GCC unroll 24
            for (int pixel = 1; pixel < pixels; ++pixel) {
                Set::merge_bits(bits, input + first + pixel * pitch);
            }
            found |= std::uint64_t{Set::nonzero_lanes(bits)} << first;
        }
        return found & ~std::uint64_t{0} >> (64 - words);
    }

    static void run(Strip const& strip)
    {
        typename Set::Vector sums[count];
#pragma GCC unroll 24
        for (int sum = 0; sum < count; ++sum) {
            Set::load(sums[sum], strip.bias + std::ptrdiff_t{sum % vectors} * Set::lanes);
        }
        prefetch_ahead<count * stored_words>(strip.output);
        for (std::ptrdiff_t line = 0; line < strip.lines; ++line) {
            prefetch_ahead<pixels * pitch>(strip.input + line * strip.line_pitch);
            for (int first = 0; first < strip.reach; first += 64) {
                float const* const input = strip.input + line * strip.line_pitch + first;
                float const* const weights = strip.weights + (line * strip.reach + first) * Channels;
                // Most of a ReLU's results are zero, so many of the products need not be made.
                for (auto words = nonzero_words(input, std::min(64, strip.reach - first)); words != 0;
                     words &= words - 1) {
                    std::ptrdiff_t const word = std::countr_zero(words);
#pragma GCC unroll 24
                    for (int sum = 0; sum < count; ++sum) {
                        Set::add_product(sums[sum],
                                         weights + word * Channels + std::ptrdiff_t{sum % vectors} * Set::lanes,
                                         input + word + sum / vectors * pitch);
                    }
                }
            }
        }
        Strip const own = strip; // which the stores cannot change
#pragma GCC unroll 24
        for (int sum = 0; sum < count; ++sum) {
            if (own.addend != nullptr) {
                Set::add(sums[sum], own.addend + own.addend_places[sum / vectors] + sum % vectors * stored_words);
            }
            Set::store(sums[sum], own.activation.low, own.activation.high, own.output + sum * stored_words);
        }
    }
};

template <class Set, int Channels>
StripLoop loop_for_pitch(int pitch)
{
    switch (pitch) {
    case 16:
        return {Set::template run<Convolve<Set, Channels, 16>>, Set::pixels(Channels)};
    case 32:
        return {Set::template run<Convolve<Set, Channels, 32>>, Set::pixels(Channels)};
    case 64:
        return {Set::template run<Convolve<Set, Channels, 64>>, Set::pixels(Channels)};
    default:
        return {};
    }
}

template <class Set>
StripLoop loop_for(int channels, int pitch)
{
    switch (channels) {
    case 16:
        return loop_for_pitch<Set, 16>(pitch);
    case 32:
        return loop_for_pitch<Set, 32>(pitch);
    case 64:
        return loop_for_pitch<Set, 64>(pitch);
    default:
        return {};
    }
}

} // namespace

bool is_supported(Instructions instructions)
{
    if (instructions == Instructions::avx2) {
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi");
    }
    return instructions == Instructions::avx512 ? __builtin_cpu_supports("avx512f")
                                                : __builtin_cpu_supports("avx512bf16");
}

StripLoop strip_loop(Instructions instructions, int channels, int pitch)
{
    if (instructions == Instructions::avx2) {
        return loop_for<Avx2>(channels, pitch);
    }
    return instructions == Instructions::avx512 ? loop_for<Avx512>(channels, pitch)
                                                : loop_for<Avx512Bfloat>(channels, pitch);
}

// NOLINTEND(portability-simd-intrinsics, modernize-avoid-c-arrays)
#else

bool is_supported(Instructions /*instructions*/)
{
    return false;
}

StripLoop strip_loop(Instructions /*instructions*/, int /*channels*/, int /*pitch*/)
{
    return {};
}

#endif

} // namespace wirespeed::cpu
