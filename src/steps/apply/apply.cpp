#include "steps/apply/apply.hpp"

#include "runtime/gpu/recorder.hpp"
#include "steps/apply/arguments.hpp"
#include "steps/apply/rules.hpp"
#include "steps/deconvolve/deconvolve.hpp"
#include "steps/mask/mask.hpp"
#include "steps/refine/refine.hpp"
#include "steps/rois/rois.hpp"

namespace wirespeed::steps {

Apply::Apply(PlanePlan const& plane, bool gives_wiener) : PlaneStep("apply", plane)
{
    filters_.add(sample_filter(plane, "gauss"));
    if (gives_wiener) {
        // The high pass helps to find ROIs, but would hollow out a long pulse. The ROI's baseline takes its place.
        TimeFilter wiener = plane.preset().filters.at("wiener");
        wiener.high_pass = 0;
        filters_.add(sample_filter(plane, wiener));
    }
}

Step::Arrays Apply::arrays(FrameShape const& shape) const
{
    return with_masks(
        shape,
        with_rois(plane_, shape, {.reads = {spectra(plane_), corrections(plane_, shape), gpu::sent_lists(shape)}}));
}

void Apply::record(gpu::Recorder& gpu) const
{
    Rebaselining const& rule = plane_.preset().rebaselining;
    gpu::RoiLists const lists = roi_lists(gpu, plane_);
    gpu::ChargePass pass{.header = gpu.lists().header,
                         .waveforms = filters_.waveform_scratch(gpu),
                         .corrections = gpu[corrections(plane_, gpu.shape())],
                         .baselines = gpu.scratch<rules::Baseline>(plane_.rows, lists.rois.columns),
                         .lists = lists,
                         .masks = plane_masks(gpu, plane_),
                         .first_row = plane_.first_row,
                         .anchor_ticks = rule.anchor_slices * ticks_per_slice,
                         .clips_negative = static_cast<int>(rule.clips_negative),
                         .outputs = outputs()};
    for (; pass.output < outputs(); ++pass.output, pass.corrections = {}) {
        filters_.write_waveforms(gpu, pass.output, pass.waveforms);
        gpu.add([pass](gpu::Queue const& queue) {
            queue.launch(gpu::pack_charge, {pass.waveforms.rows}, pass, queue.charge);
        });
    }
}

} // namespace wirespeed::steps
