#include "backend/cpu/frame.hpp"
#include "backend/cpu/select.hpp"
#include "backend/mask.hpp"
#include "core/simd.hpp"

#include <algorithm>
#include <cmath>

namespace wirespeed::cpu {
namespace {

float standard_deviation(std::span<float const> values)
{
    double sum = 0;
    double squares = 0;
    for (double const value : values) {
        sum += value;
        squares += value * value;
    }
    auto const count = static_cast<double>(values.size());
    return static_cast<float>(std::sqrt(std::max(squares - sum * sum / count, 0.0) / std::max(count - 1, 1.0)));
}

float level_of(std::span<float const> slices, Threshold const& threshold, Scratch& scratch)
{
    if (threshold.estimator == NoiseEstimator::deviation) {
        return rules::threshold_level(0, standard_deviation(slices), threshold.factor, threshold.offset);
    }
    float const centre = median(slices, scratch.first);
    std::span const deviations(scratch.waveform.as<float>(), slices.size());
    std::ranges::transform(slices, deviations.begin(), [=](float value) { return std::abs(value - centre); });
    float const noise = rules::gaussian_sigma(median(deviations, scratch.first));
    return rules::threshold_level(centre, noise, threshold.factor, threshold.offset);
}

WIRESPEED_VECTORISED void mark_above(std::span<float const> slices, float level, std::span<MaskWord> mask)
{
    pack_row(mask, static_cast<int>(slices.size()), [&](int slice) { return slices[slice] > level; });
}

} // namespace

void Frame::threshold(int plane)
{
    PlanePlan const& plan = plan_.planes[plane];
    MatrixView<float const> const values = slices(plane, 0);
    MatrixView<MaskWord> const tight = mask(plane, MaskKind::tight);
    for_each(plan.rows, [&](int row, Scratch& scratch) {
        float const level = reports(plane)[row].threshold = level_of(values[row], plan.threshold, scratch);
        mark_above(values[row], level, tight[row]);
    });
    if (plan.rois == RoiSource::tight) {
        std::ranges::copy(tight.flat(), mask(plane, MaskKind::roi).data());
    }
}

} // namespace wirespeed::cpu
