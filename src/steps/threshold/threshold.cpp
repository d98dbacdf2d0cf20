#include "steps/threshold/threshold.hpp"

#include "runtime/dump.hpp"
#include "runtime/gpu/recorder.hpp"
#include "steps/filter/filter.hpp"
#include "steps/level/level.hpp"
#include "steps/mask/mask.hpp"
#include "steps/threshold/arguments.hpp"
#include "steps/threshold/rules.hpp"

namespace wirespeed::steps {

Array<MaskWord> tight(PlanePlan const& plane, FrameShape const& shape)
{
    return {"tight", plane.index, plane.rows, word_count(shape.slices)};
}

Array<MaskWord> unquiet_in(PlanePlan const& plane, FrameShape const& shape)
{
    return plane.anode->preset.tracks_baselines ? plane.part_of(unquiet_slices(shape))
                                                : Array<MaskWord>("nothing", 0, 0, 0);
}

Step::Arrays Threshold::arrays(FrameShape const& shape) const
{
    return with_masks(shape, {.reads = {slices(plane_, shape, 0), unquiet_in(plane_, shape)},
                              .writes = {tight(plane_, shape), shape.rois()}});
}

void Threshold::record(gpu::Recorder& gpu) const
{
    FrameShape const& shape = gpu.shape();
    ThresholdRule const& rule = plane_.preset().threshold;
    gpu::ThresholdPass const pass{.slices = gpu[slices(plane_, shape, 0)],
                                  .tight = gpu[tight(plane_, shape)],
                                  .masks = plane_masks(gpu, plane_),
                                  .unquiet = gpu[unquiet_in(plane_, shape)],
                                  .noises = gpu.scratch<rules::RowNoise>(1, plane_.rows).start,
                                  .factor = rule.factor,
                                  .offset = rule.offset};
    gpu.launch(rule.estimator == NoiseEstimator::median ? gpu::mark_by_median : gpu::mark_by_deviation, {plane_.rows},
               pass);
    if (shape.most_spans > 0 || plane_.anode->preset.screening) {
        gpu.launch(gpu::mark_masked_rows, {plane_.rows}, pass);
    }
    if (plane_.preset().rois == RoiSource::tight) {
        gpu.copy(pass.tight, gpu[plane_.part_of(shape.rois())]);
    }
}

void Threshold::dump(Dump& dump) const
{
    dump.store("slices", plane_.index, dump.read(slices(plane_, dump.shape(), 0)));
    dump.store_mask("tight", plane_.index, dump.read(tight(plane_, dump.shape())));
}

} // namespace wirespeed::steps
