#include "steps/apply/apply.hpp"

#include "runtime/dump.hpp"
#include "runtime/gpu/recorder.hpp"
#include "steps/apply/arguments.hpp"
#include "steps/deconvolve/deconvolve.hpp"
#include "steps/mask/mask.hpp"
#include "steps/refine/refine.hpp"

namespace wirespeed::steps {
namespace {

/// The ticks in the ROIs of each row of the anode, by which a GPU finds each row's place in the charge.
Array<int> roi_ticks(FrameShape const& shape)
{
    return {"roi ticks", 0, 1, shape.rows};
}

} // namespace

Apply::Apply(PlanePlan const& plane, bool gives_wiener)
    : PlaneStep("apply", plane), filters_{sample_filter(plane, "gauss")}
{
    if (gives_wiener) {
        // The high pass helps to find ROIs, but would hollow out a long pulse. The ROI's baseline takes its place.
        TimeFilter wiener = plane.preset().filters.at("wiener");
        wiener.high_pass = 0;
        filters_.push_back(sample_filter(plane, wiener));
    }
}

Step::Arrays Apply::arrays(FrameShape const& shape) const
{
    return with_masks(shape,
                      {.reads = {spectra(plane_), corrections(plane_, shape), shape.rois(), gpu::sent_lists(shape)},
                       .writes = {roi_ticks(shape)}});
}

void Apply::record(gpu::Recorder& gpu) const
{
    FrameShape const& shape = gpu.shape();
    Rebaselining const& rule = plane_.preset().rebaselining;
    FilteredPlane filtered(gpu, plane_);
    gpu::ChargePass pass{.header = gpu.lists().header,
                         .waveforms = filtered.waveforms(filters_.front()),
                         .corrections = gpu[corrections(plane_, shape)],
                         .rois = gpu[shape.rois()],
                         .masks = plane_masks(gpu, plane_),
                         .row_ticks = gpu[roi_ticks(shape)].start,
                         .first_row = plane_.first_row,
                         .slices = shape.slices,
                         .anchor_ticks = rule.anchor_slices * ticks_per_slice,
                         .clips_negative = static_cast<int>(rule.clips_negative),
                         .clears_silent_rows = static_cast<int>(clears_silent_rows()),
                         .outputs = outputs()};
    gpu.launch(gpu::count_ticks, {plane_.rows}, pass);
    for (pass.output = 0; pass.output < outputs(); ++pass.output) {
        if (pass.output > 0) {
            pass.waveforms = filtered.waveforms(filters_[pass.output]);
            pass.corrections = {};
        }
        gpu.add([pass](gpu::Queue const& queue) {
            queue.launch(gpu::pack_charge, {pass.waveforms.rows}, pass, queue.charge);
        });
    }
}

void Apply::dump(Dump& dump) const
{
    dump.store_mask("roi", plane_.index, dump.read(plane_.part_of(dump.shape().rois())));
}

} // namespace wirespeed::steps
