#include "runtime/gpu/recorder.hpp"
#include "steps/filter/filter.hpp"
#include "steps/gauge/gauge.hpp"
#include "steps/infer/halves.hpp"
#include "steps/infer/infer.hpp"
#include "steps/infer/rules.hpp"
#include "steps/mask/mask.hpp"
#include "steps/threshold/threshold.hpp"

#include <algorithm>
#include <optional>
#include <vector>

namespace wirespeed::steps {
namespace {

static_assert(static_cast<int>(FeatureKind::slices) == rules::slices_feature &&
              static_cast<int>(FeatureKind::tight) == rules::tight_feature &&
              static_cast<int>(FeatureKind::mp2) == rules::mp2_feature &&
              static_cast<int>(FeatureKind::mp3) == rules::mp3_feature &&
              static_cast<int>(FeatureKind::masked) == rules::masked_feature &&
              static_cast<int>(FeatureKind::noise) == rules::noise_feature);

/// The plane's arrays on a GPU.
struct Images {
    std::vector<gpu::FeatureSource> features;
    gpu::Pitched tight;
    gpu::Pitched seen;
    gpu::Pitched rois;
    gpu::Pitched logits;
    gpu::RowMasks masks;
    gpu::Pitched unit;
};

gpu::FeaturePass feature_pass(Images const& images, gpu::Tensors const& tensors, Schedule const& band,
                              int first_channel)
{
    auto const in_band = [&](gpu::Pitched const& array) {
        return gpu::row_range(array, band.first_row, array.rows - band.first_row);
    };
    gpu::FeaturePass pass{.tight = in_band(images.tight),
                          .seen = in_band(images.seen),
                          .masked = in_band(images.masks.slices),
                          .reports = images.masks.reports + sizeof(RowReport) * band.first_row,
                          .unit = images.unit.start,
                          .input = tensors.place(band.input),
                          .has_unit = images.unit.rows,
                          .count =
                              std::min<int>(static_cast<int>(images.features.size()) - first_channel, gpu::octet_size),
                          .first_channel = first_channel,
                          .slices = images.logits.columns};
    for (int lane = 0; lane < pass.count; ++lane) {
        pass.sources[lane] = images.features[first_channel + lane];
        pass.sources[lane].slices = in_band(pass.sources[lane].slices);
    }
    return pass;
}

template <class Pass>
bool suits(gpu::NarrowTile const& tile)
{
    return tile.is(Pass::octets, Pass::lines, Pass::stride);
}

bool suits_stem(Images const& images, gpu::NarrowTile const& tile)
{
    auto const is_image = [](gpu::FeatureSource const& feature) { return feature.kind == rules::slices_feature; };
    return suits<gpu::StemPass>(tile) && tile.input == gpu::StemPass::input &&
           tile.padding.width == gpu::StemPass::padding && tile.octets == 1 && images.unit.rows > 0 &&
           std::ranges::count_if(images.features, is_image) == gpu::StemPass::images &&
           std::ranges::is_partitioned(images.features, is_image);
}

/// Writes the network's input or, if it can, runs the first layer in its place. Returns how many layers it has run.
int enter_network(Images const& images, gpu::Network const& network, gpu::Tensors const& tensors, Schedule const& band)
{
    if (std::optional const stem = network.first_step(tensors, band); stem && suits_stem(images, stem->pass.tile)) {
        tensors.queue.launch(gpu::convolve_features, stem->grid, {feature_pass(images, tensors, band, 0), stem->pass},
                             stem->weights);
        return 1;
    }
    for (int channel = 0; channel < band.input.channels; channel += gpu::octet_size) {
        tensors.queue.launch(
            gpu::write_features,
            tensors.queue.over(band.input.extent.height, divide_up(band.input.extent.width, gpu::features_per_thread)),
            feature_pass(images, tensors, band, channel));
    }
    return 0;
}

void run_band(Images const& images, gpu::Network const& network, gpu::Tensors const& tensors, Schedule const& band)
{
    gpu::LogitPass pass{.tensor = tensors.place(band.logits.tensor),
                        .target = gpu::row_range(images.rois, band.rows.first, band.rows.size()),
                        .block = band.logits.block,
                        .inverse_block = 1.F / static_cast<float>(band.logits.block),
                        .row_step = band.logits.channel_steps.height,
                        .slice_step = band.logits.channel_steps.width,
                        .first_row = band.rows.first - band.first_row,
                        .slices = images.logits.columns,
                        .cut = logit_cut(network.model())};
    int const done = enter_network(images, network, tensors, band);
    std::optional const head = network.last_step(tensors, band);
    if (head && suits<gpu::HeadPass>(head->pass.tile) && pass.block == gpu::HeadPass::block &&
        band.steps.back().activation == Activation()) {
        network.run(tensors, band, done, band.steps.size() - 1);
        tensors.queue.launch(gpu::convolve_and_cut, head->grid, {head->pass, pass, images.logits.rows}, head->weights);
    } else {
        network.run(tensors, band, done, band.steps.size());
        tensors.queue.launch(gpu::cut_logits, {band.rows.size()}, pass);
    }
    if (images.logits.rows > 0) {
        pass.target = gpu::row_range(images.logits, band.rows.first, band.rows.size());
        tensors.queue.launch(gpu::copy_logits, tensors.queue.over(band.rows.size(), pass.slices), pass);
    }
}

} // namespace

void Infer::record(gpu::Recorder& gpu) const
{
    FrameShape const& shape = gpu.shape();
    Images images{.tight = gpu[tight(plane_, shape)],
                  .seen = gpu[others(shape)],
                  .rois = gpu[plane_.part_of(shape.rois())],
                  .logits = gpu[logits(shape)],
                  .masks = plane_masks(gpu, plane_),
                  .unit = gpu[unit()]};
    for (Feature const& feature : features_) {
        images.features.push_back(
            {feature.kind == FeatureKind::noise
                 ? gpu::pitched<float>(gpu[row_noise(plane_, feature.slicing)].start, plane_.rows, 1, 1)
                 : gpu[slices(plane_, shape, feature.slicing)],
             static_cast<int>(feature.kind), static_cast<int>(feature.is_relative), feature.scale});
    }
    gpu.add([images, placed = gpu.place_network({plane_.rows, shape.slices})](gpu::Queue const& queue) {
        gpu::Tensors const tensors = placed.network.tensors(queue, placed.sized, placed.start);
        for (Schedule const& band : placed.sized.bands) {
            run_band(images, placed.network, tensors, band);
        }
    });
}

} // namespace wirespeed::steps
