#include "core/simd.hpp"
#include "steps/filter/filter.hpp"
#include "steps/gauge/gauge.hpp"
#include "steps/mask/mask.hpp"
#include "steps/refine/refine.hpp"
#include "steps/refine/rules.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace wirespeed::steps {
namespace {

WIRESPEED_VECTORISED void prepare_row(rules::RefinedPlane plane, float const* gauss, MaskWord const* masked,
                                      bool is_live, int row)
{
    MaskWord const* const rois = rules::rois_of(plane, row);
    rules::Baseline line{};
    for (int block = 0, first = 0; block * rules::block_slices < plane.slices; ++block) {
        if (!rules::is_near_roi(plane, row, block)) {
            continue;
        }
        float const level = rules::block_level(plane, gauss, masked, row, block);
        for (int slice = block * rules::block_slices; slice < std::min((block + 1) * rules::block_slices, plane.slices);
             ++slice) {
            bool const is_inside = rules::is_set(rois, slice);
            if (is_inside && (slice == 0 || !rules::is_set(rois, slice - 1))) {
                first = slice;
                line = rules::roi_baseline(plane, gauss, masked, row, first);
            }
            rules::put_pixel(plane, row, slice,
                             is_inside ? rules::rebaselined(gauss[slice], slice - first, line, false)
                                       : gauss[slice] - level,
                             is_inside ? 1 : 0, !is_live || rules::is_set(masked, slice));
        }
    }
}

/// Pixels whose sums go side by side, so that none waits for the one before it.
constexpr int refined_at_once = 4;

template <int Width>
using Units = std::array<std::array<float, Width>, refined_at_once>;

/// With its ReLU.
template <int Width, std::size_t Inputs>
Units<Width> through_layer(float const* weights, std::array<std::array<float, Inputs>, refined_at_once> const& inputs)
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
            sums[sum] += inputs[sum / vectors][index] * own;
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
    constexpr int line = 2 * rules::patch_slices;
    constexpr int inputs = rules::patch_rows * line;
    MaskWord const* const rois = rules::rois_of(plane, row);
    float const* const weights = network.refinement.data();
    for (int next = rules::next_bit(rois, plane.slices, 0, true); next < plane.slices;) {
        std::array<int, refined_at_once> slices{};
        Units<inputs> patches;
        for (int pixel = 0; pixel < refined_at_once; ++pixel) {
            slices[pixel] = next < plane.slices ? next : slices[0];
            next = rules::next_bit(rois, plane.slices, next + 1, true);
            for (int down = 0; down < rules::patch_rows; ++down) {
                float const* const middle = rules::pixel_at(plane, row + down - rules::patch_rows / 2, slices[pixel]);
#pragma GCC unroll 9
                for (int along = 0; along < rules::patch_slices; ++along) {
                    std::memcpy(&patches[pixel][line * down + 2 * along], middle + 2L * rules::patch_offset(along),
                                2 * sizeof(float));
                }
            }
        }
        auto const first = through_layer<rules::first_width>(weights, patches);
        auto const second = through_layer<rules::second_width>(weights + rules::second_weights, first);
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
    frame.for_each(pixels.rows(), [&](int line, cpu::Scratch& /*scratch*/) {
        int const row = line - rules::patch_rows / 2;
        bool const is_border = row < 0 || row >= plane_.rows;
        std::ranges::fill(is_border ? pixels[line] : pixels[line].first(border), 0.F);
        std::ranges::fill(pixels[line].last(border), 0.F);
        if (!is_border) {
            prepare_row(plane, gauss[row].data(), masks.slices(row), masks.is_live(row), row);
        }
    });
    frame.for_each(plane_.rows, [&](int row, cpu::Scratch& /*scratch*/) {
        refine_row(plane, plane_.anode->network, row, result[row].data());
    });
}

} // namespace wirespeed::steps
