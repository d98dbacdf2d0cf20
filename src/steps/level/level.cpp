#include "steps/level/level.hpp"

#include "core/check.hpp"
#include "runtime/gpu/recorder.hpp"

namespace wirespeed::steps {

Array<MaskWord> unquiet_slices(FrameShape const& shape)
{
    return {"unquiet slices", 0, shape.rows, word_count(shape.slices)};
}

LevellingStep::LevellingStep(std::shared_ptr<AnodeRows const> rows) : SurveyedStep("level", std::move(rows))
{
    double const segment =
        int{rules::segment_ticks} * rows_->anode->tick * rows_->ratio.processed / rows_->ratio.recorded;
    for (std::vector<double> const& times : rows_->anode->electronics.rc_times) {
        if (times.size() > rules::most_capacitors) {
            refuse("a plane has {} coupling capacitors, but at most {} can be undone", times.size(),
                   int{rules::most_capacitors});
        }
        for (std::size_t stage = 0; stage < rules::most_capacitors; ++stage) {
            decays_.push_back(stage < times.size() ? static_cast<float>(segment / times[stage]) : 0);
        }
    }
}

Step::Arrays LevellingStep::arrays(FrameShape const& shape) const
{
    return with_rows(shape, {.reads = survey_arrays(shape), .writes = {baselines(shape), unquiet_slices(shape)}});
}

gpu::LevelPass LevellingStep::pass(gpu::Recorder const& gpu) const
{
    FrameShape const& shape = gpu.shape();
    return {.rows = surveyed(gpu),
            .baselines = gpu[baselines(shape)],
            .unquiet = gpu[unquiet_slices(shape)],
            .decays = gpu.table(decays_),
            .finds_dips = static_cast<int>(finds_dips()),
            .slices = shape.slices,
            .slices_per_period = rows_->ratio.processed,
            .ticks_per_period = rows_->ratio.recorded * ticks_per_slice};
}

void TrackBaselines::record(gpu::Recorder& gpu) const
{
    gpu.launch(gpu::track_baselines, gpu.small_blocks(gpu.shape().rows, rules::most_trackers), pass(gpu));
}

void SubtractBaselines::record(gpu::Recorder& gpu) const
{
    gpu.launch(gpu::subtract_baselines, {gpu.shape().rows}, pass(gpu));
}

} // namespace wirespeed::steps
