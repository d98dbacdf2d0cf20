#include "steps/survey/survey.hpp"

#include "core/error.hpp"
#include "runtime/gpu/recorder.hpp"

namespace wirespeed::steps {
namespace {

Array<float> segment_summaries(FrameShape const& shape)
{
    if (shape.segments() > rules::most_segments) {
        throw SetupError("the field response is too long for the windows in which frames are conditioned");
    }
    return {"segments", 0, shape.rows, rules::segment_arrays * shape.segments()};
}

Array<float> cell_means(FrameShape const& shape)
{
    return {"cells", 0, shape.rows, shape.recorded_ticks / 4, aligned_pitch<float>(divide_up(shape.recorded_ticks, 4))};
}

Array<rules::AdcNoise> adc_noise(FrameShape const& shape)
{
    return {"adc noise", 0, 1, shape.rows};
}

Array<rules::AdcNoise> typical_noise()
{
    return {"typical noise", 0, 1, plane_count};
}

} // namespace

std::vector<ArrayRef> SurveyedStep::survey_arrays(FrameShape const& shape)
{
    return {segment_summaries(shape), cell_means(shape), adc_noise(shape), typical_noise()};
}

gpu::SurveyedRows SurveyedStep::surveyed(gpu::Recorder const& gpu) const
{
    return {on_gpu(gpu), gpu[segment_summaries(gpu.shape())], gpu[cell_means(gpu.shape())],
            gpu[adc_noise(gpu.shape())].start, gpu[typical_noise()].start};
}

std::vector<SurveyedStep::Row> SurveyedStep::surveyed(cpu::Frame const& frame) const
{
    FrameShape const& shape = frame.shape();
    PlaneMasks const masks(frame);
    auto const samples = frame[rows_->samples(shape)];
    auto const cells = frame[cell_means(shape)];
    auto const findings = frame[shape.findings()];
    auto const summaries = frame[segment_summaries(shape)];
    std::span const noise = frame[adc_noise(shape)].flat();
    std::span const typical = frame[typical_noise()].flat();
    std::vector<Row> rows;
    for (int row = 0; rules::RowFacts const& facts : rows_->facts) {
        rows.push_back({row, samples[facts.padded_row], cells[row], masks.ticks(row), masks.reports()[row],
                        findings[row].data(), facts, rules::segments_at(summaries[row].data(), shape.segments()),
                        noise[row], typical[facts.plane]});
        ++row;
    }
    return rows;
}

void SurveyedStep::for_live_rows(cpu::Frame const& frame,
                                 std::function<void(Row const& row, cpu::Scratch& scratch)> const& work) const
{
    std::vector<Row> const rows = surveyed(frame);
    frame.for_each(frame.shape().rows, [&](int row, cpu::Scratch& scratch) {
        if (rows[row].is_live()) {
            work(rows[row], scratch);
        }
    });
}

void Survey::record(gpu::Recorder& gpu) const
{
    auto const& planes = rows_->anode->planes;
    gpu::SurveyPass const pass{surveyed(gpu),
                               gpu.scratch<float>(rules::noise_scales, gpu.shape().rows),
                               {0, planes[1].first_row, planes[2].first_row, gpu.shape().rows},
                               static_cast<int>(!rows_->anode->expected_noise.empty()),
                               static_cast<int>(is_repeat_)};
    gpu.launch(gpu::survey_rows, {gpu.shape().rows}, pass);
    gpu.launch(gpu::find_typical_noise, {plane_count, rules::noise_scales}, pass);
}

void TakeCells::record(gpu::Recorder& gpu) const
{
    gpu.launch(gpu::take_cells, {gpu.shape().rows}, surveyed(gpu));
}

} // namespace wirespeed::steps
