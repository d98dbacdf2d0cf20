#include "steps/mask/mask.hpp"

#include "runtime/gpu/recorder.hpp"

namespace wirespeed::steps {

Array<MaskWord> masked_ticks(FrameShape const& shape)
{
    return {"masked ticks", 0, shape.rows, word_count(shape.recorded_ticks)};
}

Array<MaskWord> masked_slices(FrameShape const& shape)
{
    return {"masked slices", 0, shape.rows, word_count(shape.slices)};
}

Step::Arrays with_masks(FrameShape const& shape, Step::Arrays arrays)
{
    arrays.reads.insert(arrays.reads.end(),
                        {shape.reports(), masked_ticks(shape), masked_slices(shape), shape.findings()});
    return arrays;
}

gpu::RowMasks row_masks(gpu::Recorder const& gpu)
{
    FrameShape const& shape = gpu.shape();
    return {gpu[shape.reports()].start, gpu[masked_ticks(shape)], gpu[masked_slices(shape)], gpu[shape.findings()]};
}

gpu::RowMasks plane_masks(gpu::Recorder const& gpu, PlanePlan const& plane)
{
    FrameShape const& shape = gpu.shape();
    return {gpu[plane.part_of(shape.reports())].start, gpu[plane.part_of(masked_ticks(shape))],
            gpu[plane.part_of(masked_slices(shape))], gpu[plane.part_of(shape.findings())]};
}

Step::Arrays Mask::arrays(FrameShape const& shape) const
{
    return {.reads = {gpu::sent_lists(shape)}, .writes = with_masks(shape, {}).reads};
}

void Mask::record(gpu::Recorder& gpu) const
{
    FrameShape const& shape = gpu.shape();
    gpu::MaskPass const pass{.lists = gpu.lists(),
                             .masks = row_masks(gpu),
                             .rows = shape.rows,
                             .recorded_ticks = shape.recorded_ticks,
                             .slices = shape.slices,
                             .slices_per_period = ratio_.processed,
                             .ticks_per_period = ratio_.recorded * ticks_per_slice};
    gpu.launch(gpu::start_reports, {divide_up<int>(shape.rows, gpu::started_rows)}, pass);
    if (shape.most_spans > 0) {
        gpu.launch(gpu::mark_spans, {shape.rows}, pass);
    }
}

} // namespace wirespeed::steps
