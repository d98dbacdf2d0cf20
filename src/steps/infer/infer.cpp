#include "steps/infer/infer.hpp"

#include "runtime/dump.hpp"
#include "runtime/gpu/recorder.hpp"
#include "steps/coincide/coincide.hpp"
#include "steps/filter/filter.hpp"
#include "steps/gauge/gauge.hpp"
#include "steps/infer/arguments.hpp"
#include "steps/infer/rules.hpp"
#include "steps/mask/mask.hpp"
#include "steps/threshold/threshold.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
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

void write_features(Images const& images, gpu::Tensors const& tensors, Schedule const& band)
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
                          .slices = images.logits.columns};
    for (; pass.first_channel < pass.input.channels; pass.first_channel += gpu::octet_size) {
        pass.count = std::min<int>(static_cast<int>(images.features.size()) - pass.first_channel, gpu::octet_size);
        for (int lane = 0; lane < pass.count; ++lane) {
            pass.sources[lane] = images.features[pass.first_channel + lane];
            pass.sources[lane].slices = in_band(pass.sources[lane].slices);
        }
        tensors.queue.launch(
            gpu::write_features,
            tensors.queue.over(pass.input.height, divide_up(pass.input.width, gpu::features_per_thread)), pass);
    }
}

void read_logits(Images const& images, gpu::Tensors const& tensors, Schedule const& band, Model const& model)
{
    gpu::LogitPass pass{.tensor = tensors.place(band.logits.tensor),
                        .target = gpu::row_range(images.rois, band.rows.first, band.rows.size()),
                        .block = band.logits.block,
                        .inverse_block = 1.F / static_cast<float>(band.logits.block),
                        .row_step = band.logits.channel_steps.height,
                        .slice_step = band.logits.channel_steps.width,
                        .first_row = band.rows.first - band.first_row,
                        .slices = images.logits.columns,
                        .cut = logit_cut(model)};
    tensors.queue.launch(gpu::cut_logits, {band.rows.size()}, pass);
    if (images.logits.rows > 0) {
        pass.target = gpu::row_range(images.logits, band.rows.first, band.rows.size());
        tensors.queue.launch(gpu::copy_logits, tensors.queue.over(band.rows.size(), pass.slices), pass);
    }
}

} // namespace

bool needs_coincidence(PlanePlan const& plane)
{
    return plane.preset().rois == RoiSource::network &&
           std::ranges::any_of(plane.anode->network.inputs,
                               [](NetworkInput const& input) { return input.stage == "mp2" || input.stage == "mp3"; });
}

float logit_cut(Model const& model)
{
    return static_cast<float>(std::log(model.cut / (1 - model.cut)));
}

Infer::Infer(PlanePlan const& plane) : PlaneStep("network", plane)
{
    std::map<std::string, FeatureKind> const masks = {{"tight", FeatureKind::tight},
                                                      {"mp2", FeatureKind::mp2},
                                                      {"mp3", FeatureKind::mp3},
                                                      {"masked", FeatureKind::masked}};
    for (NetworkInput const& input : plane.anode->network.inputs) {
        features_.push_back(input.is_mask() ? Feature{masks.at(input.stage), 0, input.scale}
                                            : Feature{input.is_noise ? FeatureKind::noise : FeatureKind::slices,
                                                      slicing_for(plane, input), input.scale, input.is_relative});
    }
}

Array<float> Infer::unit() const
{
    return needs_gauge(plane_) ? noise_unit(plane_) : Array<float>("nothing", 0, 0, 0);
}

Array<MaskWord> Infer::others(FrameShape const& shape) const
{
    return needs_coincidence(plane_) ? seen(plane_, shape) : tight(plane_, shape);
}

Array<float> Infer::logits(FrameShape const& shape) const
{
    return {"logits", plane_.index, shape.dumps ? plane_.rows : 0, shape.slices};
}

Step::Arrays Infer::arrays(FrameShape const& shape) const
{
    Arrays named{.reads = {tight(plane_, shape), others(shape), unit()}, .writes = {shape.rois(), logits(shape)}};
    for (Feature const& feature : features_) {
        named.reads.push_back(feature.kind == FeatureKind::noise ? row_noise(plane_, feature.slicing)
                                                                 : slices(plane_, shape, feature.slicing));
    }
    return with_masks(shape, named);
}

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
            write_features(images, tensors, band);
            placed.network.run(tensors, band);
            read_logits(images, tensors, band, placed.network.model());
        }
    });
}

void Infer::dump(Dump& dump) const
{
    auto const store = [&](std::string const& stage, Array<float> const& array, auto const& change) {
        Matrix<float> values = dump.read(array);
        std::ranges::transform(values.flat(), values.flat().begin(), change);
        dump.store(stage, plane_.index, values);
    };
    float const noise = needs_gauge(plane_) ? dump.read(unit())[0][0] : 0;
    for (std::size_t index = 0; index < features_.size(); ++index) {
        Feature const& feature = features_[index];
        if (feature.kind == FeatureKind::slices || feature.kind == FeatureKind::noise) {
            store(fmt::format("feature{}", index),
                  feature.kind == FeatureKind::noise ? row_noise(plane_, feature.slicing)
                                                     : slices(plane_, dump.shape(), feature.slicing),
                  [&](float value) {
                      return rules::scaled_feature(value, feature.scale, feature.is_relative ? noise : 0);
                  });
        }
    }
    Matrix<MaskWord> masked = dump.read(plane_.part_of(masked_slices(dump.shape())));
    Matrix<RowReport> const reports = dump.read(plane_.part_of(dump.shape().reports()));
    for (int row = 0; row < plane_.rows; ++row) {
        if (RowReport const& report = reports[row][0]; report.status != rules::row_live || report.masked_ticks == 0) {
            std::ranges::fill(masked[row], report.status != rules::row_live ? ~MaskWord(0) : 0);
        }
    }
    dump.store_mask("masked", plane_.index, masked);
    store("probability", logits(dump.shape()), [](float logit) { return 1 / (1 + std::exp(-logit)); });
}

} // namespace wirespeed::steps
