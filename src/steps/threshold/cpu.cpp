#include "core/simd.hpp"
#include "runtime/cpu/select.hpp"
#include "runtime/mask.hpp"
#include "steps/filter/filter.hpp"
#include "steps/mask/mask.hpp"
#include "steps/threshold/rules.hpp"
#include "steps/threshold/threshold.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace wirespeed::steps {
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

WIRESPEED_VECTORISED void take_distances(std::span<float const> values, float origin, float* distances)
{
    std::ranges::transform(values, distances, [=](float value) { return std::abs(value - origin); });
}

WIRESPEED_VECTORISED void pack_above(std::span<float const> slices, float level, std::span<MaskWord> mask)
{
    pack_row(mask, static_cast<int>(slices.size()), [&](int slice) { return slices[slice] > level; });
}

} // namespace

void mark_above(std::span<float const> slices, float level, std::span<MaskWord> mask)
{
    pack_above(slices, level, mask);
}

rules::RowNoise noise_of(std::span<float const> slices, MaskWord const* skipped, NoiseEstimator estimator,
                         cpu::Scratch& scratch)
{
    std::span const values = unmasked<float>(slices, skipped, scratch.second);
    if (values.empty()) {
        return {0, 0};
    }
    if (estimator == NoiseEstimator::deviation) {
        return {0, standard_deviation(values)};
    }
    float const median = cpu::median(values, scratch.first);
    std::span const deviations(scratch.waveform.as<float>(), values.size());
    take_distances(values, median, deviations.data());
    return {median, rules::gaussian_sigma(cpu::median(deviations, scratch.first))};
}

void Threshold::run(cpu::Frame& frame) const
{
    FrameShape const& shape = frame.shape();
    ThresholdRule const& rule = plane_.preset().threshold;
    PlaneMasks const masks(frame, plane_);
    cpu::Rows<float> const values = frame[slices(plane_, shape, 0)];
    cpu::Rows<MaskWord> const marks = frame[tight(plane_, shape)];

    cpu::Rows<MaskWord> const unquiet = frame[unquiet_in(plane_, shape)];
    std::vector<rules::RowNoise> noises(plane_.rows);
    frame.for_each(plane_.rows, [&](int row, cpu::Scratch& scratch) {
        noises[row] = noise_of(values[row], skipped_in(unquiet, masks, row), rule.estimator, scratch);
    });
    frame.for_each(plane_.rows, [&](int row, cpu::Scratch& /*scratch*/) {
        RowReport& report = masks.reports()[row];
        rules::RowNoise noise = noises[row];
        if (masks.is_live(row) && report.masked_slices > 0) {
            float typical = rules::unknown();
            for (int near = row - rules::pooling_reach; near <= row + rules::pooling_reach; ++near) {
                typical = std::min(
                    typical, rules::median_candidate(noises.data(), masks.reports().data(), plane_.rows, row, near));
            }
            noise = rules::pooled_noise(noise, typical, report.masked_slices, shape.slices);
        }
        report.sigma = noise.sigma;
        report.threshold = rules::threshold_level(noise, rule.factor, rule.offset);
        mark_above(values[row], report.threshold, marks[row]);
    });
    if (plane_.preset().rois == RoiSource::tight) {
        std::ranges::copy(marks.flat(), frame[plane_.part_of(shape.rois())].flat().begin());
    }
}

} // namespace wirespeed::steps
