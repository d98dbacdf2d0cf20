#include "core/simd.hpp"
#include "steps/filter/filter.hpp"
#include "steps/gauge/gauge.hpp"
#include "steps/mask/mask.hpp"
#include "steps/refine/refine.hpp"
#include "steps/refine/rules.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <span>
#include <vector>

namespace wirespeed::steps {
namespace {

/// The ROIs of all the rows whose patches reach this one.
std::vector<MaskWord> rois_near(rules::RefinedPlane plane, int row)
{
    std::vector<MaskWord> near(word_count(plane.slices));
    for (int other = std::max(row - rules::patch_rows / 2, 0);
         other <= std::min(row + rules::patch_rows / 2, plane.rows - 1); ++other) {
        std::transform(near.begin(), near.end(), rules::rois_of(plane, other), near.begin(), std::bit_or());
    }
    return near;
}

/// Takes from each slice the mean of those in its block and the two beside it that can anchor.
/// \param charge  the row's, padded with zeros to whole words
void subtract_levels(MaskWord const* rois, MaskWord const* masked, int slices, std::span<float> charge, float* scratch)
{
    constexpr int size = rules::block_slices;
    int const blocks = static_cast<int>(charge.size()) / size;
    float* const counted = scratch;
    float* const sums = scratch + charge.size() + 1; // with an empty block at either end, and likewise the counts
    float* const counts = sums + blocks + 2;
    for (int word = 0; word < word_count(slices); ++word) {
        int const first = word * slices_per_word;
        MaskWord const outside = ~(rois[word] | (masked != nullptr ? masked[word] : 0U)) &
                                 ~MaskWord(0) >> std::max(first + slices_per_word - slices, 0);
#pragma omp simd
        for (int bit = 0; bit < slices_per_word; ++bit) {
            float const own = charge[first + bit];
            counted[first + bit] = (outside >> bit & 1U) != 0 ? own : 0.F;
        }
        for (int bit = 0; bit < slices_per_word; bit += size) {
            counts[(first + bit) / size] = static_cast<float>(std::popcount(outside >> bit & ((1U << size) - 1)));
        }
    }
    sums[-1] = sums[blocks] = counts[-1] = counts[blocks] = 0;
#pragma omp simd
    for (std::ptrdiff_t block = 0; block < blocks; ++block) {
        float const* const x = counted + block * size;
        sums[block] = ((x[0] + x[1]) + (x[2] + x[3])) + ((x[4] + x[5]) + (x[6] + x[7]));
    }
    for (int block = 0; block < blocks; ++block) {
        float const level = (sums[block - 1] + sums[block] + sums[block + 1]) /
                            std::max(counts[block - 1] + counts[block] + counts[block + 1], 1.F);
#pragma omp simd
        for (int slice = 0; slice < size; ++slice) {
            charge[block * size + slice] -= level;
        }
    }
}

/// Makes the pixels of the words that any patch reaches into.
WIRESPEED_VECTORISED void prepare_row(rules::RefinedPlane plane, float const* gauss, MaskWord const* masked,
                                      bool is_live, int row, cpu::Scratch& scratch)
{
    MaskWord const* const rois = rules::rois_of(plane, row);
    int const words = word_count(plane.slices);
    std::size_t const padded = std::size_t{slices_per_word} * words;
    scratch.first.reserve(sizeof(float) * 3 * padded);
    std::span const charge(scratch.first.as<float>(), padded);
    std::fill(std::copy_n(gauss, plane.slices, charge.begin()), charge.end(), 0.F);
    subtract_levels(rois, masked, plane.slices, charge, charge.data() + padded);
    for (int slice = 0; (slice = rules::next_bit(rois, plane.slices, slice, true)) < plane.slices;) {
        rules::Baseline const line = rules::roi_baseline(plane, gauss, masked, row, slice);
        for (int const first = slice, end = rules::next_bit(rois, plane.slices, slice, false); slice < end; ++slice) {
            charge[slice] = rules::rebaselined(gauss[slice], slice - first, line, false);
        }
    }

    std::vector<MaskWord> const near = rois_near(plane, row);
    for (int word = 0; word < words; ++word) {
        MaskWord const reaching = near[word] |
                                  (word > 0 ? near[word - 1] >> (slices_per_word - rules::patch_reach) : 0) |
                                  (word + 1 < words ? near[word + 1] << (slices_per_word - rules::patch_reach) : 0);
        MaskWord const inside = rois[word];
        MaskWord const hidden = !is_live ? ~MaskWord(0) : (masked != nullptr ? masked[word] : 0U);
        int const first = word * slices_per_word;
        int const count = reaching != 0 ? std::min(slices_per_word, plane.slices - first) : 0;
#pragma omp simd
        for (int bit = 0; bit < count; ++bit) {
            rules::put_pixel(plane, row, first + bit, charge[first + bit], (inside >> bit & 1U) != 0 ? 1 : 0,
                             (hidden >> bit & 1U) != 0);
        }
    }
}

/// Pixels whose sums go side by side, so that none waits for the one before it.
constexpr int refined_at_once = 4;

template <int Width>
using Units = std::array<std::array<float, Width>, refined_at_once>;

/// With its ReLU.
/// \param input  gives one, from its pixel and its index
template <int Width, std::size_t Inputs, class Input>
Units<Width> through_layer(float const* weights, Input const& input)
{
    using Sixteen [[gnu::vector_size(64)]] = float;
    constexpr int vectors = Width / 16;
    constexpr std::size_t count = std::size_t{refined_at_once} * vectors;
    Sixteen sums[count]; // NOLINT(modernize-avoid-c-arrays): std::array would drop the attribute
#pragma GCC unroll 8
    for (std::size_t sum = 0; sum < count; ++sum) {
        std::memcpy(&sums[sum], weights + Inputs * Width + sum % vectors * 16, sizeof(Sixteen));
    }
    for (std::size_t index = 0; index < Inputs; ++index) {
#pragma GCC unroll 8
        for (std::size_t sum = 0; sum < count; ++sum) {
            Sixteen own;
            std::memcpy(&own, weights + index * Width + sum % vectors * 16, sizeof own);
            sums[sum] += input(sum / vectors, index) * own;
        }
    }
    Units<Width> units;
#pragma GCC unroll 8
    for (std::size_t sum = 0; sum < count; ++sum) {
        Sixteen const active = sums[sum] > 0 ? sums[sum] : 0;
        std::memcpy(&units[sum / vectors][sum % vectors * 16], &active, sizeof active);
    }
    return units;
}

WIRESPEED_VECTORISED void refine_row(rules::RefinedPlane plane, NetworkUse const& network, int row, float* corrections)
{
    constexpr int inputs = rules::patch_rows * rules::patch_slices * 2;
    std::array<std::ptrdiff_t, inputs> places; // from a pixel to each input of its patch
    for (int index = 0; index < inputs; ++index) {
        places[index] = std::ptrdiff_t{plane.image_pitch} * (index / 2 / rules::patch_slices - rules::patch_rows / 2) +
                        std::ptrdiff_t{2} * rules::patch_offset(index / 2 % rules::patch_slices) + index % 2;
    }
    MaskWord const* const rois = rules::rois_of(plane, row);
    float const* const weights = network.refinement.data();
    for (int next = rules::next_bit(rois, plane.slices, 0, true); next < plane.slices;) {
        std::array<int, refined_at_once> slices{};
        std::array<float const*, refined_at_once> middles{};
        for (int pixel = 0; pixel < refined_at_once; ++pixel) {
            slices[pixel] = next < plane.slices ? next : slices[0];
            next = rules::next_bit(rois, plane.slices, next + 1, true);
            middles[pixel] = rules::pixel_at(plane, row, slices[pixel]);
        }
        auto const first = through_layer<rules::first_width, inputs>(
            weights, [&](std::size_t pixel, std::size_t index) { return middles[pixel][places[index]]; });
        auto const second = through_layer<rules::second_width, rules::first_width>(
            weights + rules::second_weights, [&](std::size_t pixel, std::size_t index) { return first[pixel][index]; });
        for (int pixel = 0; pixel < refined_at_once; ++pixel) {
            corrections[slices[pixel]] = rules::correction_from(plane, rules::last_layer(second[pixel].data(), weights),
                                                                network.most_correction);
        }
    }
}

} // namespace

void Refine::run(cpu::Frame& frame) const
{
    constexpr int border = 2 * rules::patch_reach; // floats
    FrameShape const& shape = frame.shape();
    PlaneMasks const masks(frame, plane_);
    cpu::Rows<float> const gauss = frame[slices(plane_, shape, slicing_)];
    cpu::Rows<float> const pixels = frame[image(shape)];
    cpu::Rows<float> const result = frame[corrections(plane_, shape)];
    rules::RefinedPlane const plane{frame[plane_.part_of(shape.rois())].flat().data(),
                                    &pixels[rules::patch_rows / 2][border],
                                    plane_.rows,
                                    shape.slices,
                                    shape.rois().pitch(),
                                    pixels.columns(),
                                    plane_.preset().rebaselining.anchor_slices,
                                    frame[noise_unit(plane_)][0][0]};
    frame.for_each(pixels.rows(), [&](int line, cpu::Scratch& scratch) {
        int const row = line - rules::patch_rows / 2;
        bool const is_border = row < 0 || row >= plane_.rows;
        std::ranges::fill(is_border ? pixels[line] : pixels[line].first(border), 0.F);
        std::ranges::fill(pixels[line].last(border), 0.F);
        if (!is_border) {
            prepare_row(plane, gauss[row].data(), masks.slices(row), masks.is_live(row), row, scratch);
        }
    });
    frame.for_each(plane_.rows, [&](int row, cpu::Scratch& /*scratch*/) {
        refine_row(plane, plane_.anode->network, row, result[row].data());
    });
}

} // namespace wirespeed::steps
