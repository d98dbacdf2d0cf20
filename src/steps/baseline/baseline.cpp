#include "steps/baseline/baseline.hpp"

#include "runtime/gpu/recorder.hpp"
#include "steps/mask/mask.hpp"
#include "steps/unpack/unpack.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace wirespeed::steps {
namespace {

Array<float> all_centred(Plan const& plan, FrameShape const& shape, int padded_rows)
{
    return {"centred", 0, padded_rows, shape.recorded_ticks, aligned_pitch<float>(plan.length)};
}

bool collects(Matrix<double> const& response)
{
    auto const size = [](double value) { return std::abs(value); };
    std::span const own = response[0];
    return 2 * std::reduce(own.begin(), own.end()) >
           std::transform_reduce(own.begin(), own.end(), 0.0, std::plus(), size);
}

/// With a margin over that of a single electron's pulse, wherever between two ticks it arrives.
float sharpness_of(Electronics const& electronics)
{
    float worst = 0;
    for (int eighth = 0; eighth < 8; ++eighth) {
        std::array<float, 32> pulse{};
        for (int tick = 0; float& sample : pulse) {
            sample = static_cast<float>(electronics.response((tick++ - 4 + eighth / 8.0) * electronics.tick) /
                                        electronics.gain);
        }
        float roughness = 0;
        float rise = 1e-9F;
        for (std::size_t tick = 2; tick + 2 < pulse.size(); ++tick) {
            float const* const x = &pulse[tick];
            roughness = std::max(roughness, std::abs(rules::roughness_of(x[-2], x[-1], x[0], x[1], x[2])));
            rise = std::max(rise, std::abs(x[1] - x[0]));
        }
        worst = std::max(worst, roughness / rise);
    }
    return 1.2F * worst + 0.15F;
}

} // namespace

Array<float> centred(PlanePlan const& plane, FrameShape const& shape)
{
    PlanePlan const last(plane, plane_count - 1);
    return all_centred(plane, shape, last.first_padded_row + last.padded_rows)
        .row_range(plane.first_padded_row, plane.padded_rows);
}

AnodeRows::AnodeRows(Plan const& plan) : Plan(plan)
{
    float const usual_sharpness = sharpness_of(anode->electronics);
    for (int index = 0; index < plane_count; ++index) {
        PlanePlan const plane(plan, index);
        bool const is_collection = collects(anode->planes[index].response);
        for (int const padded_row : plane.padded_row_of) {
            facts.push_back({plane.first_padded_row + padded_row, index, static_cast<int>(is_collection),
                             anode->expected_noise.empty() ? 1 : anode->expected_noise[facts.size()], usual_sharpness});
        }
        padded_rows += plane.padded_rows;
    }
    for (auto const& [row, own] : anode->calibration) {
        if (Electronics chip = anode->electronics; own.shaping > 0) {
            chip.shaping = own.shaping;
            facts[row].sharpness = sharpness_of(chip);
        }
    }
}

Array<float> AnodeRows::samples(FrameShape const& shape) const
{
    return all_centred(*this, shape, padded_rows);
}

Step::Arrays ConditioningStep::with_rows(FrameShape const& shape, Arrays more) const
{
    more.reads.push_back(rows_->samples(shape));
    return with_masks(shape, std::move(more));
}

gpu::CentredRows ConditioningStep::on_gpu(gpu::Recorder const& gpu) const
{
    return {gpu[rows_->samples(gpu.shape())], row_masks(gpu), gpu.table(rows_->facts), gpu.shape().rows};
}

std::span<float> ConditioningStep::row_on_cpu(cpu::Frame const& frame, int row) const
{
    return frame[rows_->samples(frame.shape())][rows_->facts[row].padded_row];
}

Baseline::Baseline(PlanePlan const& plane) : PlaneStep("baseline", plane), row_of_padded_(plane.padded_rows, -1)
{
    for (int row = 0; row < plane.rows; ++row) {
        row_of_padded_[plane.padded_row_of[row]] = row;
    }
}

Step::Arrays Baseline::arrays(FrameShape const& shape) const
{
    return with_masks(
        shape, {.reads = {is_reordered(shape) ? adc_rows(shape) : gpu::sent_samples(shape), gpu::sent_lists(shape)},
                .writes = {centred(plane_, shape)}});
}

void Baseline::record(gpu::Recorder& gpu) const
{
    FrameShape const& shape = gpu.shape();
    gpu.launch(shape.type == SampleType::int16 ? gpu::centre_shorts : gpu::centre_floats, {plane_.padded_rows},
               {.header = gpu.lists().header,
                .source_rows = gpu.lists().source_rows + sizeof(int) * plane_.first_row,
                .reordered = is_reordered(shape) ? gpu[adc_rows(shape)] : gpu::Pitched(),
                .masks = plane_masks(gpu, plane_),
                .centred = gpu[centred(plane_, shape)],
                .row_of_padded = gpu.table(row_of_padded_),
                .length = plane_.recorded_length});
}

} // namespace wirespeed::steps
