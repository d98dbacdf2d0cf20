#include "backend/cpu/frame.hpp"
#include "backend/mask.hpp"

#include <algorithm>
#include <bit>

namespace wirespeed::cpu {
namespace {

/// Writes one channel of a row of pixels, which start as zeros.
void fill_mask_feature(Feature const& feature, std::span<MaskWord const> tight, std::span<MaskWord const> seen,
                       float* pixels, std::size_t channels)
{
    for (std::size_t word = 0; word < tight.size(); ++word) {
        MaskWord bits = tight[word];
        if (feature.kind != FeatureKind::tight) {
            bits = feature.kind == FeatureKind::mp2 ? rules::two_plane_bits(seen[word], bits)
                                                    : rules::three_plane_bits(seen[word], bits);
        }
        for (; bits != 0; bits &= bits - 1) {
            pixels[(word * slices_per_word + std::countr_zero(bits)) * channels] = feature.scale;
        }
    }
}

} // namespace

void Frame::infer(int plane)
{
    PlanePlan const& plan = plan_.planes[plane];
    std::shared_ptr<Schedule const> const schedule = network_->prepare({plan.rows, slice_count_}, memory_.network);
    auto* const arena = memory_.network.arena.as<float>();

    PlacedTensor const& input = schedule->input;
    std::size_t const channels = input.channels;
    for_each(input.extent.height, [&](int row, Scratch& /*scratch*/) {
        std::fill(arena + input.at(row, 0), arena + input.at(row + 1, 0), 0.F);
        for (std::size_t channel = 0; channel < channels && row < plan.rows; ++channel) {
            Feature const& feature = plan.features[channel];
            float* const pixels = arena + input.at(row, 0) + channel;
            if (feature.kind != FeatureKind::slices) {
                fill_mask_feature(feature, mask(plane, MaskKind::tight)[row], mask(plane, MaskKind::seen)[row], pixels,
                                  channels);
                continue;
            }
            std::span<float const> const values = slices(plane, feature.slicing)[row];
            for (std::size_t slice = 0; slice < values.size(); ++slice) {
                pixels[slice * channels] = feature.scale * values[slice];
            }
        }
    });

    network_->run(*schedule, memory_.network, threads_);

    logits_ = schedule->logits;
    float const cut = logit_cut(network_->model());
    for_each(plan.rows, [&](int row, Scratch& /*scratch*/) {
        pack_row(mask(plane, MaskKind::roi)[row], slice_count_,
                 [&](int slice) { return arena[logits_.at(row, slice)] > cut; });
    });
}

} // namespace wirespeed::cpu
