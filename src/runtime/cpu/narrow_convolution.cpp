#include "runtime/cpu/narrow_convolution.hpp"

#include "core/arithmetic.hpp"
#include "core/simd.hpp"
#include "runtime/cpu/bfloat.hpp"
#include "runtime/layer_rules.hpp"

#include <algorithm>
#include <span>

namespace wirespeed::cpu {
namespace {

int group_pixels_of(layer::Convolution const& layer)
{
    return std::max(16 / layer.out_channels, 1);
}

WIRESPEED_VECTORISED void place_addends(int width, float shrinkage, int pixel_words, std::span<int> places)
{
    for (int x = 0, count = static_cast<int>(places.size()); x < count; ++x) {
        places[x] = pixel_words * rules::nearest_pixel(x, width, shrinkage);
    }
}

/// Copies the words of a strip's lines, with zeros for those beyond the image's sides.
/// \param first  word of each line; `strip.input` is at word 0
void pad_input(Strip& strip, int first, int count, float* padded)
{
    int const begin = std::clamp(-first, 0, count);
    int const end = std::clamp(static_cast<int>(strip.line_pitch) - first, begin, count);
    std::fill_n(padded, strip.lines * count, 0.F);
    for (std::ptrdiff_t line = 0; line < strip.lines && begin < end; ++line) {
        std::copy_n(strip.input + line * strip.line_pitch + first + begin, end - begin, padded + line * count + begin);
    }
    strip.input = padded;
    strip.line_pitch = count;
}

} // namespace

bool NarrowConvolution::suits(Program const& program, Program::Step const& step, Instructions instructions)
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
    int const per_word = elements_per_word(instructions);
    return can_add && only_clamps && layer->in_channels % per_word == 0 && layer->out_channels % per_word == 0 &&
           strip_loop(instructions, pixels * layer->out_channels, pixels * layer->stride.width * layer->in_channels)
                   .run != nullptr;
}

NarrowConvolution::NarrowConvolution(layer::Convolution const& layer, Instructions instructions)
    : group_pixels_(group_pixels_of(layer)), channels_(group_pixels_ * layer.out_channels),
      pitch_(group_pixels_ * layer.stride.width * layer.in_channels),
      reach_(((group_pixels_ - 1) * layer.stride.width + layer.kernel.width) * layer.in_channels),
      per_word_(elements_per_word(instructions)), loop_(strip_loop(instructions, channels_, pitch_)),
      kernel_(layer.kernel), stride_(layer.stride), padding_(layer.padding),
      weights_(sizeof(float) * kernel_.height * (reach_ / per_word_) * channels_)
{
    std::ranges::fill(weights_.bytes(), std::byte());
    for (int channel = 0; channel < channels_; ++channel) {
        int const out = channel % layer.out_channels;
        int const first = channel / layer.out_channels * stride_.width * layer.in_channels;
        bias_.push_back(layer.bias[out]);
        for (int line = 0; line < kernel_.height; ++line) {
            for (int own = 0; own < kernel_.width * layer.in_channels; ++own) {
                int const element = line * reach_ + first + own;
                int const place = (element / per_word_ * channels_ + channel) * per_word_ + element % per_word_;
                float const weight = layer.weights[layer.weight_index(out, line, 0, 0) + own];
                if (per_word_ == 1) {
                    weights_.as<float>()[place] = weight;
                } else {
                    weights_.as<Bfloat>()[place] = to_bfloat(weight);
                }
            }
        }
    }
}

void NarrowConvolution::run(Schedule::Step const& step, int y, Buffer const& arena, Buffer& scratch) const
{
    auto const words_at = [&](std::size_t element) { return arena.as<float>() + element / per_word_; };
    PlacedTensor const& input = step.sources.front().tensor;
    int const top = y * stride_.height - padding_.height;
    int const first_line = std::clamp(-top, 0, kernel_.height);

    // These count words.
    int const pitch = pitch_ / per_word_;
    int const reach = reach_ / per_word_;
    int const margin = padding_.width * input.channels / per_word_;
    int const group = channels_ / per_word_;
    int const read = (loop_.pixels - 1) * pitch + reach + Strip::overreach; // of each line, by one strip
    int const written = loop_.pixels * group;
    int const row_length = step.output.extent.width * step.output.channels / per_word_;

    int const spare_words = written + kernel_.height * read;
    std::size_t const added = step.addend ? round_up(step.output.extent.width, loop_.pixels) : 0;
    scratch.reserve(sizeof(float) * (spare_words + added));
    auto* const spare = scratch.as<float>();
    float* const output = words_at(step.output.at(y, 0));
    Strip row{.input = words_at(input.at(std::clamp(top, 0, input.extent.height - 1), 0)),
              .line_pitch = std::ptrdiff_t{input.extent.width} * input.channels / per_word_,
              .lines = std::max(std::min(kernel_.height, input.extent.height - top) - first_line, 0),
              .reach = reach,
              .weights = weights_.as<float>() + std::ptrdiff_t{first_line} * reach * channels_,
              .bias = bias_.data(),
              .activation = step.activation};
    std::span const addend_places(scratch.as<int>() + spare_words, added);
    if (std::optional<PlacedSource> const& addend = step.addend) {
        row.addend = words_at(addend->at(rules::nearest_pixel(y, addend->whole.height, addend->row_shrinkage()), 0));
        place_addends(addend->whole.width, addend->column_shrinkage(), group, addend_places);
    }
    for (int x = 0, done = 0; done < row_length; x += loop_.pixels, done += written) {
        Strip strip = row;
        strip.addend_places = step.addend ? &addend_places[x] : nullptr;
        if (int const first = x * pitch - margin; first < 0 || first + read > row.line_pitch) {
            pad_input(strip, first, read, spare + written);
        } else {
            strip.input += first;
        }
        bool const is_whole = done + written <= row_length;
        strip.output = is_whole ? output + done : spare;
        loop_.run(strip);
        std::copy_n(spare, is_whole ? 0 : row_length - done, output + done);
    }
}

} // namespace wirespeed::cpu
