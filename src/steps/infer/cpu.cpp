#include "core/simd.hpp"
#include "runtime/mask.hpp"
#include "steps/filter/filter.hpp"
#include "steps/gauge/gauge.hpp"
#include "steps/infer/infer.hpp"
#include "steps/infer/rules.hpp"
#include "steps/threshold/threshold.hpp"

#include <algorithm>
#include <bit>
#include <memory>
#include <span>

namespace wirespeed::steps {
namespace {

/// Writes one channel of a row of pixels, which start as zeros.
void fill_mask_feature(Feature const& feature, std::span<MaskWord const> own, std::span<MaskWord const> others,
                       float* pixels, std::size_t channels)
{
    for (std::size_t word = 0; word < own.size(); ++word) {
        for (MaskWord bits = rules::feature_bits(static_cast<int>(feature.kind), others[word], own[word]); bits != 0;
             bits &= bits - 1) {
            pixels[(word * slices_per_word + std::countr_zero(bits)) * channels] = feature.scale;
        }
    }
}

/// \param unit  as `rules::scaled_feature` takes it
WIRESPEED_VECTORISED void scale_feature(std::span<float const> values, float scale, float unit, float* scaled)
{
    std::ranges::transform(values, scaled, [=](float value) { return rules::scaled_feature(value, scale, unit); });
}

} // namespace

void Infer::run(cpu::Frame& frame) const
{
    FrameShape const& shape = frame.shape();
    cpu::Network const& network = frame.network();
    std::shared_ptr<Schedule const> const schedule =
        network.prepare({plane_.rows, shape.slices}, frame.network_memory());
    auto* const tensors = frame.network_memory().arena.as<float>();

    PlacedTensor const& input = schedule->input;
    std::size_t const channels = input.channels;
    cpu::Rows<MaskWord> const own = frame[tight(plane_, shape)];
    cpu::Rows<MaskWord> const seen_by_others = frame[others(shape)];
    PlaneMasks const masks(frame, plane_);
    float const noise = needs_gauge(plane_) ? frame[unit()][0][0] : 0;
    frame.for_each(input.extent.height, [&](int row, cpu::Scratch& scratch) {
        std::fill(tensors + input.at(row, 0), tensors + input.at(row + 1, 0), 0.F);
        for (std::size_t channel = 0; channel < channels && row < plane_.rows; ++channel) {
            Feature const& feature = features_[channel];
            float* const pixels = tensors + input.at(row, 0) + channel;
            std::span const values(scratch.waveform.as<float>(), shape.slices);
            float const feature_unit = feature.is_relative ? noise : 0;
            if (feature.kind == FeatureKind::slices) {
                scale_feature(frame[slices(plane_, shape, feature.slicing)][row], feature.scale, feature_unit,
                              values.data());
            } else if (feature.kind == FeatureKind::noise) {
                std::ranges::fill(values, rules::scaled_feature(frame[row_noise(plane_, feature.slicing)][0][row],
                                                                feature.scale, feature_unit));
            } else if (feature.kind == FeatureKind::masked) {
                std::ranges::fill(values, masks.is_live(row) ? 0 : feature.scale);
                fill_masked(values, masks.slices(row), feature.scale);
            } else {
                fill_mask_feature(feature, own[row], seen_by_others[row], pixels, channels);
                continue;
            }
            for (std::size_t slice = 0; slice < values.size(); ++slice) {
                pixels[slice * channels] = values[slice];
            }
        }
    });

    network.run(*schedule, frame.network_memory(), frame.threads());

    float const cut = logit_cut(network.model());
    cpu::Rows<MaskWord> const rois = frame[plane_.part_of(shape.rois())];
    cpu::Rows<float> const dumped = frame[logits(shape)];
    frame.for_each(plane_.rows, [&](int row, cpu::Scratch& /*scratch*/) {
        auto const logit = [&](int slice) { return tensors[schedule->logits.at(row, slice)]; };
        pack_row(rois[row], shape.slices, [&](int slice) { return logit(slice) > cut; });
        for (int slice = 0; shape.dumps && slice < shape.slices; ++slice) {
            dumped[row][slice] = logit(slice);
        }
    });
}

} // namespace wirespeed::steps
