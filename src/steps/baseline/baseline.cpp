#include "steps/baseline/baseline.hpp"

#include "runtime/gpu/recorder.hpp"
#include "steps/mask/mask.hpp"
#include "steps/unpack/unpack.hpp"

namespace wirespeed::steps {

Array<float> centred(PlanePlan const& plane, FrameShape const& shape)
{
    return {"centred", plane.index, plane.padded_rows, shape.recorded_ticks, aligned_pitch<float>(plane.length)};
}

gpu::CentredRows centred_rows(gpu::Recorder const& gpu, PlanePlan const& plane)
{
    return {gpu[centred(plane, gpu.shape())], plane_masks(gpu, plane), gpu.table(plane.padded_row_of), plane.rows};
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
