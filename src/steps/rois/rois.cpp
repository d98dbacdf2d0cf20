#include "steps/rois/rois.hpp"

#include "runtime/cpu/frame.hpp"
#include "runtime/dump.hpp"
#include "runtime/gpu/recorder.hpp"
#include "runtime/mask.hpp"
#include "steps/mask/mask.hpp"

#include <algorithm>

namespace wirespeed::steps {
namespace {

Array<gpu::ListedRoi> listed_rois(PlanePlan const& plane, FrameShape const& shape)
{
    return {"listed rois", plane.index, shape.on_gpu ? plane.rows : 0, divide_up(shape.slices, 2)};
}

Array<int> roi_owners(PlanePlan const& plane, FrameShape const& shape)
{
    return {"roi owners", plane.index, shape.on_gpu ? plane.rows : 0, shape.slices};
}

} // namespace

Array<gpu::RoiCounts> roi_counts(FrameShape const& shape)
{
    return {"roi counts", 0, shape.rows, 1};
}

Step::Arrays with_rois(PlanePlan const& plane, FrameShape const& shape, Step::Arrays more)
{
    more.reads.insert(more.reads.end(),
                      {shape.rois(), roi_counts(shape), listed_rois(plane, shape), roi_owners(plane, shape)});
    return more;
}

gpu::RoiLists roi_lists(gpu::Recorder const& gpu, PlanePlan const& plane)
{
    FrameShape const& shape = gpu.shape();
    return {gpu[plane.part_of(shape.rois())], gpu[plane.part_of(roi_counts(shape))].start,
            gpu[listed_rois(plane, shape)], gpu[roi_owners(plane, shape)]};
}

Step::Arrays ListRois::arrays(FrameShape const& shape) const
{
    return with_masks(shape, {.writes = with_rois(plane_, shape, {}).reads});
}

void ListRois::run(cpu::Frame& frame) const
{
    cpu::Rows<MaskWord> const rois = frame[plane_.part_of(frame.shape().rois())];
    PlaneMasks const masks(frame, plane_);
    std::span const counts = frame[plane_.part_of(roi_counts(frame.shape()))].flat();
    for (int row = 0; row < plane_.rows; ++row) {
        if (clears_silent_rows() && !masks.is_live(row)) {
            std::ranges::fill(rois[row], 0);
        }
        counts[row] = {};
        for_each_roi(rois[row], frame.shape().ticks, [&](int first, int end) {
            counts[row] = {counts[row].rois + 1, counts[row].slices + slice_count(end - first),
                           counts[row].ticks + end - first};
        });
        masks.reports()[row].rois = counts[row].rois;
    }
}

void ListRois::record(gpu::Recorder& gpu) const
{
    gpu.launch(gpu::list_rois, gpu.small_blocks(plane_.rows),
               {roi_lists(gpu, plane_), plane_masks(gpu, plane_), gpu.shape().slices, gpu.shape().ticks,
                static_cast<int>(clears_silent_rows())});
}

void ListRois::dump(Dump& dump) const
{
    dump.store_mask("roi", plane_.index, dump.read(plane_.part_of(dump.shape().rois())));
}

} // namespace wirespeed::steps
