#include "steps/infer/infer.hpp"

#include "runtime/dump.hpp"
#include "steps/coincide/coincide.hpp"
#include "steps/filter/filter.hpp"
#include "steps/gauge/gauge.hpp"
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
