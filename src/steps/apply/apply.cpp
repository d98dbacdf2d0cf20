#include "steps/apply/apply.hpp"

#include "runtime/gpu/recorder.hpp"
#include "steps/apply/arguments.hpp"
#include "steps/apply/rules.hpp"
#include "steps/deconvolve/deconvolve.hpp"
#include "steps/mask/mask.hpp"
#include "steps/refine/refine.hpp"
#include "steps/rois/rois.hpp"

#include <optional>

namespace wirespeed::steps {

Array<float> row_charge(PlanePlan const& plane, FrameShape const& shape, Output output)
{
    return {"row charge", static_cast<int>(output) * plane_count + plane.index, plane.rows, shape.ticks,
            aligned_pitch<float>(shape.ticks)};
}

Apply::Apply(PlanePlan const& plane, Output output) : PlaneStep("apply", plane), output_(output)
{
    TimeFilter filter = plane.preset().filters.at(output == Output::wiener ? "wiener" : "gauss");
    if (output == Output::wiener) {
        // The high pass helps to find ROIs, but would hollow out a long pulse. The ROI's baseline takes its place.
        filter.high_pass = 0;
    }
    filters_.add(sample_filter(plane, filter));
}

Array<float> Apply::own_corrections(FrameShape const& shape) const
{
    return output_ == Output::gauss ? corrections(plane_, shape) : Array<float>("nothing", 0, 0, 0);
}

Step::Arrays Apply::arrays(FrameShape const& shape) const
{
    return with_masks(shape, with_rois(plane_, shape,
                                       {.reads = {spectra(plane_), own_corrections(shape)},
                                        .writes = {row_charge(plane_, shape, output_)}}));
}

void Apply::record(gpu::Recorder& gpu) const
{
    Rebaselining const& rule = plane_.preset().rebaselining;
    gpu::RoiLists const lists = roi_lists(gpu, plane_);
    gpu::ChargePass pass{.corrections = gpu[own_corrections(gpu.shape())],
                         .baselines = gpu.scratch<rules::Baseline>(plane_.rows, lists.rois.columns),
                         .charge = gpu[row_charge(plane_, gpu.shape(), output_)],
                         .lists = lists,
                         .masks = plane_masks(gpu, plane_),
                         .anchor_ticks = rule.anchor_slices * ticks_per_slice,
                         .clips_negative = static_cast<int>(rule.clips_negative)};
    if (std::optional const filtered = filters_.for_block(gpu, 0)) {
        pass.spectra = *filtered;
        gpu.launch(gpu::make_charge, {plane_.rows, 1, 0, sizeof(Complex) * filtered->fft.pitch}, pass);
    } else {
        pass.waveforms = filters_.waveform_scratch(gpu);
        filters_.write_waveforms(gpu, 0, pass.waveforms);
        gpu.launch(gpu::pack_charge, {plane_.rows}, pass);
    }
}

} // namespace wirespeed::steps
