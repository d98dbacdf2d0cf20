#include "runtime/cpu/bfloat_convolution.hpp"

#include "core/arithmetic.hpp"
#include "runtime/layer_rules.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace wirespeed::cpu {
namespace {

constexpr int vector_floats = 16;

/// Some neighbouring groups of one row of the output.
struct Strip {
    Bfloat const* input;
    std::ptrdiff_t line_pitch;
    int lines;
    int pairs; ///< in each line
    Bfloat const* weights;
    float const* bias;
    Bfloat const* const* addends; ///< for each group; null if there are none
    Activation activation;
    Bfloat* output;
};

/// The groups of a strip, whose sums fill most of the registers.
constexpr int strip_groups(int vectors)
{
    return vectors == 1 ? 16 : 24 / vectors;
}

using StripLoop = void (*)(Strip const&);

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics, modernize-avoid-c-arrays): compilers do not use these instructions unasked

template <int Vectors, int Pitch>
[[gnu::target("avx512f,avx512bf16")]] void convolve_strip(Strip const& strip)
{
    constexpr int count = Vectors * strip_groups(Vectors);
    __m512 sums[count];
#pragma GCC unroll 24
    for (int sum = 0; sum < count; ++sum) {
        sums[sum] = _mm512_loadu_ps(strip.bias + std::ptrdiff_t{sum % Vectors} * vector_floats);
    }
    auto const* weights = reinterpret_cast<__m512bh const*>(strip.weights);
    for (int line = 0; line < strip.lines; ++line) {
        Bfloat const* pair = strip.input + line * strip.line_pitch;
        for (int done = 0; done < strip.pairs; ++done, pair += 2, weights += Vectors) {
#pragma GCC unroll 24
            for (int sum = 0; sum < count; ++sum) {
                int both = 0;
                std::memcpy(&both, pair + std::ptrdiff_t{sum / Vectors} * Pitch, sizeof both);
                sums[sum] = _mm512_dpbf16_ps(sums[sum], weights[sum % Vectors],
                                             reinterpret_cast<__m512bh>(_mm512_set1_epi32(both)));
            }
        }
    }
    __m512 const low = _mm512_set1_ps(strip.activation.low);
    __m512 const high = _mm512_set1_ps(strip.activation.high);
    Bfloat const* const* const addends = strip.addends;
    auto* const output = reinterpret_cast<__m256i*>(strip.output);
    constexpr __mmask16 all = 0xFFFF; // the forms without a mask make GCC 12 warn of its own headers
#pragma GCC unroll 24
    for (int sum = 0; sum < count; ++sum) {
        if (addends != nullptr) {
            __m256i const own =
                _mm256_loadu_si256(reinterpret_cast<__m256i const*>(addends[sum / Vectors]) + sum % Vectors);
            sums[sum] += _mm512_castsi512_ps(_mm512_maskz_slli_epi32(all, _mm512_maskz_cvtepu16_epi32(all, own), 16));
        }
        __m512 const clamped = _mm512_maskz_min_ps(all, high, _mm512_maskz_max_ps(all, low, sums[sum]));
        _mm256_storeu_si256(output + sum, reinterpret_cast<__m256i>(_mm512_cvtneps_pbh(clamped)));
    }
}

// NOLINTEND(portability-simd-intrinsics, modernize-avoid-c-arrays)

template <int Vectors>
StripLoop loop_for_pitch(int pitch)
{
    switch (pitch) {
    case 16:
        return convolve_strip<Vectors, 16>;
    case 32:
        return convolve_strip<Vectors, 32>;
    case 64:
        return convolve_strip<Vectors, 64>;
    default:
        return nullptr;
    }
}

/// Null if there is none.
StripLoop loop_for(int channels, int pitch)
{
    if (!__builtin_cpu_supports("avx512bf16")) {
        return nullptr;
    }
    return channels == 16
               ? loop_for_pitch<1>(pitch)
               : (channels == 32 ? loop_for_pitch<2>(pitch) : (channels == 64 ? loop_for_pitch<4>(pitch) : nullptr));
}
#else
StripLoop loop_for(int /*channels*/, int /*pitch*/)
{
    return nullptr;
}
#endif

int group_pixels_of(layer::Convolution const& layer)
{
    return std::max(vector_floats / layer.out_channels, 1);
}

/// Copies the elements of a strip's lines, with zeros for those beyond the image's sides.
/// \param first  element of each line; `strip.input` is at element 0
void pad_input(Strip& strip, int first, int count, Bfloat* padded)
{
    int const begin = std::clamp(-first, 0, count);
    int const end = std::clamp(static_cast<int>(strip.line_pitch) - first, begin, count);
    std::fill_n(padded, strip.lines * count, Bfloat());
    for (std::ptrdiff_t line = 0; line < strip.lines && begin < end; ++line) {
        std::copy_n(strip.input + line * strip.line_pitch + first + begin, end - begin, padded + line * count + begin);
    }
    strip.input = padded;
    strip.line_pitch = count;
}

} // namespace

bool BfloatConvolution::suits(Program const& program, Program::Step const& step)
{
    auto const* const layer = std::get_if<layer::Convolution>(&step.operation);
    if (layer == nullptr || layer->is_depthwise || step.sources.size() > 1 || !program.is_plain(step.sources.front())) {
        return false;
    }
    int const pixels = group_pixels_of(*layer);
    bool const can_add =
        !step.addend ||
        (pixels == 1 && step.addend->placed_node == step.addend->resampled_node &&
         (step.addend->resampling == Resampling::none || step.addend->resampling == Resampling::nearest));
    bool const only_clamps = !step.activation.gates && step.activation.slope == 1 && step.activation.offset == 0;
    return can_add && only_clamps && layer->in_channels % 2 == 0 &&
           loop_for(pixels * layer->out_channels, pixels * layer->stride.width * layer->in_channels) != nullptr;
}

BfloatConvolution::BfloatConvolution(layer::Convolution const& layer)
    : group_pixels_(group_pixels_of(layer)), channels_(group_pixels_ * layer.out_channels),
      pitch_(group_pixels_ * layer.stride.width * layer.in_channels),
      reach_(((group_pixels_ - 1) * layer.stride.width + layer.kernel.width) * layer.in_channels),
      kernel_(layer.kernel), stride_(layer.stride), padding_(layer.padding),
      weights_(sizeof(Bfloat) * kernel_.height * reach_ * channels_)
{
    std::ranges::fill(weights_.bytes(), std::byte());
    for (int channel = 0; channel < channels_; ++channel) {
        int const out = channel % layer.out_channels;
        int const first = channel / layer.out_channels * stride_.width * layer.in_channels;
        bias_.push_back(layer.bias[out]);
        for (int line = 0; line < kernel_.height; ++line) {
            for (int own = 0; own < kernel_.width * layer.in_channels; ++own) {
                int const element = line * reach_ + first + own;
                weights_.as<Bfloat>()[(element / 2 * channels_ + channel) * 2 + element % 2] =
                    to_bfloat(layer.weights[layer.weight_index(out, line, 0, 0) + own]);
            }
        }
    }
}

void BfloatConvolution::run(Schedule::Step const& step, int y, Bfloat* arena, Buffer& scratch) const
{
    StripLoop const loop = loop_for(channels_, pitch_);
    PlacedTensor const& input = step.sources.front().tensor;
    int const top = y * stride_.height - padding_.height;
    int const first_line = std::clamp(-top, 0, kernel_.height);
    int const groups = strip_groups(channels_ / vector_floats);
    int const read = (groups - 1) * pitch_ + reach_; // elements of each line, by one strip
    int const written = groups * channels_;
    int const row_elements = step.output.extent.width * step.output.channels;
    scratch.reserve(sizeof(Bfloat) * (written + kernel_.height * read));
    std::array<Bfloat const*, strip_groups(1)> addends{};
    Bfloat* const output = arena + step.output.at(y, 0);
    Strip const row{.input = arena + input.at(std::clamp(top, 0, input.extent.height - 1), 0),
                    .line_pitch = std::ptrdiff_t{input.extent.width} * input.channels,
                    .lines = std::max(std::min(kernel_.height, input.extent.height - top) - first_line, 0),
                    .pairs = reach_ / 2,
                    .weights = weights_.as<Bfloat>() + std::ptrdiff_t{first_line} * reach_ * channels_,
                    .bias = bias_.data(),
                    .addends = step.addend ? addends.data() : nullptr,
                    .activation = step.activation};
    for (int x = 0, done = 0; done < row_elements; x += groups, done += written) {
        if (std::optional<PlacedSource> const& addend = step.addend) {
            Bfloat const* const line =
                arena + addend->at(rules::nearest_pixel(y, addend->whole.height, addend->row_shrinkage()), 0);
            for (int group = 0; group < groups; ++group) {
                addends[group] = line + std::ptrdiff_t{channels_} * rules::nearest_pixel(x + group, addend->whole.width,
                                                                                         addend->column_shrinkage());
            }
        }
        Strip strip = row;
        if (int const first = x * pitch_ - padding_.width * input.channels;
            first < 0 || first + read > row.line_pitch) {
            pad_input(strip, first, read, scratch.as<Bfloat>() + written);
        } else {
            strip.input += first;
        }
        bool const is_whole = done + written <= row_elements;
        strip.output = is_whole ? output + done : scratch.as<Bfloat>();
        loop(strip);
        std::copy_n(scratch.as<Bfloat>(), is_whole ? 0 : row_elements - done, output + done);
    }
}

} // namespace wirespeed::cpu
