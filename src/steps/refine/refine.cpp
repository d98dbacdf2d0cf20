#include "steps/refine/refine.hpp"

#include "core/check.hpp"
#include "runtime/dump.hpp"
#include "runtime/gpu/recorder.hpp"
#include "runtime/mask.hpp"
#include "steps/filter/filter.hpp"
#include "steps/gauge/gauge.hpp"
#include "steps/mask/mask.hpp"
#include "steps/refine/arguments.hpp"
#include "steps/rois/rois.hpp"

#include <algorithm>

namespace wirespeed::steps {

bool needs_refinement(PlanePlan const& plane)
{
    return plane.preset().rois == RoiSource::network && !plane.anode->network.refinement.empty() &&
           plane.preset().rebaselining.anchor_slices > 0;
}

Array<float> corrections(PlanePlan const& plane, FrameShape const& shape)
{
    return {"corrections", plane.index, needs_refinement(plane) ? plane.rows : 0, shape.slices};
}

Refine::Refine(PlanePlan const& plane)
    : PlaneStep("refine", plane), slicing_(slicing_for(plane, {"gauss", Rebin::mean}))
{
    if (plane.anode->network.refinement.size() != rules::refinement_weights ||
        slicing_ == std::ssize(slicings_of(plane))) {
        refuse("a model with a refinement needs {} weights for it, and the means of \"gauss\" among its inputs",
               int{rules::refinement_weights});
    }
}

Array<float> Refine::image(FrameShape const& shape) const
{
    return {"patches", plane_.index, plane_.rows + rules::patch_rows - 1, 2 * (shape.slices + 2 * rules::patch_reach)};
}

Step::Arrays Refine::arrays(FrameShape const& shape) const
{
    return with_masks(shape, with_rois(plane_, shape,
                                       {.reads = {slices(plane_, shape, slicing_), noise_unit(plane_)},
                                        .writes = {image(shape), corrections(plane_, shape)}}));
}

void Refine::record(gpu::Recorder& gpu) const
{
    FrameShape const& shape = gpu.shape();
    gpu::RoiLists const lists = roi_lists(gpu, plane_);
    gpu::RefinePass const pass{.gauss = gpu[slices(plane_, shape, slicing_)],
                               .lists = lists,
                               .masks = plane_masks(gpu, plane_),
                               .image = gpu[image(shape)],
                               .baselines = gpu.scratch<rules::Baseline>(plane_.rows, lists.rois.columns),
                               .corrections = gpu[corrections(plane_, shape)],
                               .fragments = gpu.scratch<std::byte>(rules::fragment_count, rules::fragment_bytes).start,
                               .unit = gpu[noise_unit(plane_)].start,
                               .weights = gpu.table(plane_.anode->network.refinement),
                               .anchor_slices = plane_.preset().rebaselining.anchor_slices,
                               .most_correction = plane_.anode->network.most_correction};
    gpu.launch(gpu::prepare_patches,
               {pass.image.rows, 1, 0, sizeof(gpu::BlockLevel) * (divide_up(shape.slices, rules::block_slices) + 2)},
               pass);
    if (gpu.uses_halves()) {
        gpu.launch(gpu::refine_in_halves, {plane_.rows, gpu::refining_blocks}, pass);
    } else {
        gpu.launch(gpu::refine_rois, {plane_.rows}, pass);
    }
}

void Refine::dump(Dump& dump) const
{
    Matrix<float> values = dump.read(corrections(plane_, dump.shape()));
    Matrix<MaskWord> rois = dump.read(plane_.part_of(dump.shape().rois()));
    std::ranges::transform(rois.flat(), rois.flat().begin(), std::bit_not());
    for (int row = 0; row < plane_.rows; ++row) {
        fill_masked(values[row], rois[row].data(), 0);
    }
    dump.store("correction", plane_.index, values);
}

} // namespace wirespeed::steps
