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

/// `values` start as zeros.
void fill_mask_feature(Feature const& feature, std::span<MaskWord const> own, std::span<MaskWord const> others,
                       std::span<float> values)
{
    for (std::size_t word = 0; word < own.size(); ++word) {
        for (MaskWord bits = rules::feature_bits(static_cast<int>(feature.kind), others[word], own[word]); bits != 0;
             bits &= bits - 1) {
            values[word * slices_per_word + std::countr_zero(bits)] = feature.scale;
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

    PlacedTensor const& input = schedule->input;
    cpu::Rows<MaskWord> const own = frame[tight(plane_, shape)];
    cpu::Rows<MaskWord> const seen_by_others = frame[others(shape)];
    PlaneMasks const masks(frame, plane_);
    float const noise = needs_gauge(plane_) ? frame[unit()][0][0] : 0;
    frame.for_each(input.extent.height, [&](int row, cpu::Scratch& scratch) {
        scratch.first.reserve(sizeof(float) * input.channels * input.extent.width);
        MatrixView const channels(scratch.first.as<float>(), input.channels, input.extent.width);
        std::ranges::fill(channels.flat(), 0.F);
        for (int channel = 0; channel < input.channels && row < plane_.rows; ++channel) {
            Feature const& feature = features_[channel];
            std::span const values = channels[channel].first(shape.slices);
            float const feature_unit = feature.is_relative ? noise : 0;
            if (feature.kind == FeatureKind::slices) {
                scale_feature(frame[slices(plane_, shape, feature.slicing)][row], feature.scale, feature_unit,
                              values.data());
                frame[slices(plane_, shape, feature.slicing)].prefetch(row + 1);
            } else if (feature.kind == FeatureKind::noise) {
                std::ranges::fill(values, rules::scaled_feature(frame[row_noise(plane_, feature.slicing)][0][row],
                                                                feature.scale, feature_unit));
            } else if (feature.kind != FeatureKind::masked) {
                fill_mask_feature(feature, own[row], seen_by_others[row], values);
            } else if (masks.is_live(row)) {
                fill_masked(values, masks.slices(row), feature.scale);
            } else {
                std::ranges::fill(values, feature.scale);
            }
        }
        network.put_row(*schedule, frame.network_memory(), row, channels);
    });

    network.run(*schedule, frame.network_memory(), frame.threads());

    float const cut = logit_cut(network.model());
    cpu::Rows<MaskWord> const rois = frame[plane_.part_of(shape.rois())];
    cpu::Rows<float> const dumped = frame[logits(shape)];
    frame.for_each(plane_.rows, [&](int row, cpu::Scratch& scratch) {
        std::span const values = shape.dumps ? dumped[row] : std::span(scratch.waveform.as<float>(), shape.slices);
        network.get_logits(*schedule, frame.network_memory(), row, values);
        mark_above(values, cut, rois[row]);
    });
}

} // namespace wirespeed::steps
