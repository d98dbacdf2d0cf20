#include "backend/stages.hpp"

#include "backend/mask.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace wirespeed {
namespace {

void store(Taps& taps, std::string_view stage, PlanePlan const& plane, NpyArray array)
{
    taps.insert_or_assign(fmt::format("{}_{}", stage, plane.name), std::move(array));
}

NpyArray as_array(Matrix<float> const& values)
{
    return NpyArray::of(values.flat(), {values.rows(), values.columns()});
}

NpyArray unpacked(Matrix<MaskWord> const& mask, int slices)
{
    NpyArray array(ElementType::of<bool>(), {mask.rows(), slices});
    MatrixView<bool> const lit(array.elements<bool>().data(), mask.rows(), slices);
    for (int row = 0; row < mask.rows(); ++row) {
        for (int slice = 0; slice < slices; ++slice) {
            lit[row][slice] = is_lit(mask[row], slice);
        }
    }
    return array;
}

Matrix<float> probabilities(Matrix<float> logits)
{
    std::ranges::transform(logits.flat(), logits.flat().begin(),
                           [](float logit) { return 1 / (1 + std::exp(-logit)); });
    return logits;
}

} // namespace

void Stages::run(Plan const& plan, FrameJob const& job)
{
    auto const stage = [&](std::string_view name, void (Stages::*work)(int), int plane) {
        Scope const scope(job.events, name, plan.planes[plane].name);
        begin(scope);
        (this->*work)(plane);
        end();
    };
    for (int plane = 0; plane < plane_count; ++plane) {
        stage("baseline", &Stages::centre, plane);
        if (plan.anode->preset.screening || plan.anode->preset.coherent_removal) {
            stage("condition", &Stages::condition, plane);
        }
        if (job.taps != nullptr) {
            store(*job.taps, "conditioned", plan.planes[plane], as_array(read_centred(plane)));
        }
        stage("transform", &Stages::transform, plane);
        stage("deconvolve", &Stages::deconvolve, plane);
        stage("filter", &Stages::filter, plane);
        stage("threshold", &Stages::threshold, plane);
    }
    for (int plane = 0; plane < plane_count; ++plane) {
        PlanePlan const& plane_plan = plan.planes[plane];
        if (plane_plan.needs_coincidence()) {
            stage("coincide", &Stages::coincide, plane);
        }
        if (plane_plan.rois == RoiSource::network) {
            stage("network", &Stages::infer, plane);
            if (job.taps != nullptr) {
                store(*job.taps, "probability", plane_plan, as_array(probabilities(read_logits(plane))));
            }
        }
        stage("apply", &Stages::apply, plane);
        if (job.taps != nullptr) {
            std::span<std::int32_t const> const channels = plan.anode->planes[plane].channels;
            store(*job.taps, "channels", plane_plan, NpyArray::of(channels, {std::ssize(channels)}));
            tap_plane(plane_plan, plane, slice_count(plan.ticks_of(job.adc.ticks)), *job.taps);
        }
    }
}

void Stages::tap_plane(PlanePlan const& plan, int plane, int slices, Taps& taps)
{
    for (auto const& [name, spectrum] : plan.filters) {
        store(taps, name, plan, as_array(read_filtered(plane, name)));
    }
    store(taps, "slices", plan, as_array(read_slices(plane, 0)));
    for (std::size_t index = 0; index < plan.features.size(); ++index) {
        if (Feature const& feature = plan.features[index]; feature.kind == FeatureKind::slices) {
            Matrix<float> values = read_slices(plane, feature.slicing);
            std::ranges::transform(values.flat(), values.flat().begin(), [&](float v) { return feature.scale * v; });
            store(taps, fmt::format("feature{}", index), plan, as_array(values));
        }
    }
    Matrix<MaskWord> const tight = read_mask(plane, MaskKind::tight);
    store(taps, "tight", plan, unpacked(tight, slices));
    store(taps, "roi", plan, unpacked(read_mask(plane, MaskKind::roi), slices));
    if (plan.needs_coincidence()) {
        Matrix<MaskWord> const seen = read_mask(plane, MaskKind::seen);
        Matrix<MaskWord> combined = seen;
        std::ranges::transform(seen.flat(), tight.flat(), combined.flat().begin(), rules::two_plane_bits);
        store(taps, "mp2", plan, unpacked(combined, slices));
        std::ranges::transform(seen.flat(), tight.flat(), combined.flat().begin(), rules::three_plane_bits);
        store(taps, "mp3", plan, unpacked(combined, slices));
    }
}

float logit_cut(Model const& model)
{
    return static_cast<float>(std::log(model.cut / (1 - model.cut)));
}

} // namespace wirespeed
