#include "core/check.hpp"
#include "core/simd.hpp"
#include "runtime/dump.hpp"
#include "runtime/gpu/recorder.hpp"
#include "runtime/mask.hpp"
#include "steps/filter/filter.hpp"
#include "steps/gauge/gauge.hpp"
#include "steps/mask/mask.hpp"
#include "steps/refine/arguments.hpp"
#include "steps/refine/refine.hpp"
#include "steps/rois/rois.hpp"

#include <algorithm>

namespace wirespeed::steps {
namespace {

WIRESPEED_VECTORISED void prepare_row(rules::RefinedPlane plane, float const* gauss, MaskWord const* masked,
                                      bool is_live, int row)
{
    MaskWord const* const rois = rules::rois_of(plane, row);
    rules::Baseline line{};
    for (int block = 0, first = 0; block * rules::block_slices < plane.slices; ++block) {
        if (!rules::is_near_roi(plane, row, block)) {
            continue;
        }
        float const level = rules::block_level(plane, gauss, masked, row, block);
        for (int slice = block * rules::block_slices; slice < std::min((block + 1) * rules::block_slices, plane.slices);
             ++slice) {
            bool const is_inside = rules::is_set(rois, slice);
            if (is_inside && (slice == 0 || !rules::is_set(rois, slice - 1))) {
                first = slice;
                line = rules::roi_baseline(plane, gauss, masked, row, first);
            }
            rules::put_pixel(plane, row, slice,
                             is_inside ? rules::rebaselined(gauss[slice], slice - first, line, false)
                                       : gauss[slice] - level,
                             is_inside ? 1 : 0, !is_live || rules::is_set(masked, slice));
        }
    }
}

WIRESPEED_VECTORISED void refine_row(rules::RefinedPlane plane, NetworkUse const& network, int row, float* corrections)
{
    MaskWord const* const rois = rules::rois_of(plane, row);
    for (int slice = 0; (slice = rules::next_bit(rois, plane.slices, slice, true)) < plane.slices; ++slice) {
        corrections[slice] = rules::refine_pixel(plane, network.refinement.data(), network.most_correction, row, slice);
    }
}

} // namespace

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
    return {"patches", plane_.index, plane_.rows + rules::patch_rows - 1, 2 * (shape.slices + rules::patch_slices - 1)};
}

Step::Arrays Refine::arrays(FrameShape const& shape) const
{
    return with_masks(shape, with_rois(plane_, shape,
                                       {.reads = {slices(plane_, shape, slicing_), noise_unit(plane_)},
                                        .writes = {image(shape), corrections(plane_, shape)}}));
}

void Refine::run(cpu::Frame& frame) const
{
    FrameShape const& shape = frame.shape();
    PlaneMasks const masks(frame, plane_);
    cpu::Rows<float> const gauss = frame[slices(plane_, shape, slicing_)];
    cpu::Rows<float> const pixels = frame[image(shape)];
    cpu::Rows<float> const result = frame[corrections(plane_, shape)];
    rules::RefinedPlane const plane{frame[plane_.part_of(shape.rois())].flat().data(),
                                    &pixels[rules::patch_rows / 2][rules::patch_slices - 1],
                                    plane_.rows,
                                    shape.slices,
                                    shape.rois().pitch(),
                                    pixels.columns(),
                                    plane_.preset().rebaselining.anchor_slices,
                                    frame[noise_unit(plane_)][0][0]};
    frame.for_each(pixels.rows(), [&](int line, cpu::Scratch& /*scratch*/) {
        int const row = line - rules::patch_rows / 2;
        bool const is_border = row < 0 || row >= plane_.rows;
        std::ranges::fill(is_border ? pixels[line] : pixels[line].first(rules::patch_slices - 1), 0.F);
        std::ranges::fill(pixels[line].last(rules::patch_slices - 1), 0.F);
        if (!is_border) {
            prepare_row(plane, gauss[row].data(), masks.slices(row), masks.is_live(row), row);
        }
    });
    frame.for_each(plane_.rows, [&](int row, cpu::Scratch& /*scratch*/) {
        refine_row(plane, plane_.anode->network, row, result[row].data());
    });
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
                               .unit = gpu[noise_unit(plane_)].start,
                               .weights = gpu.table(plane_.anode->network.refinement),
                               .anchor_slices = plane_.preset().rebaselining.anchor_slices,
                               .most_correction = plane_.anode->network.most_correction};
    gpu.launch(gpu::prepare_patches,
               {pass.image.rows, 1, 0, sizeof(float) * divide_up(shape.slices, rules::block_slices)}, pass);
    gpu.launch(gpu.uses_halves() ? gpu::refine_in_halves : gpu::refine_rois, {plane_.rows, gpu::refining_blocks}, pass);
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
