#include "steps/gauge/gauge.hpp"

#include "runtime/dump.hpp"
#include "runtime/gpu/recorder.hpp"
#include "steps/filter/filter.hpp"
#include "steps/gauge/arguments.hpp"
#include "steps/mask/mask.hpp"
#include "steps/threshold/threshold.hpp"

#include <algorithm>

namespace wirespeed::steps {

Array<float> row_noise(PlanePlan const& plane, int slicing)
{
    return {"row noise", slicing * plane_count + plane.index, 1, plane.rows};
}

Array<float> noise_unit(PlanePlan const& plane)
{
    return {"noise unit", plane.index, 1, 1};
}

bool needs_gauge(PlanePlan const& plane)
{
    NetworkUse const& network = plane.anode->network;
    return plane.preset().rois == RoiSource::network &&
           (!network.refinement.empty() || std::ranges::any_of(network.inputs, [](NetworkInput const& input) {
               return input.is_relative || input.is_noise;
           }));
}

Gauge::Gauge(PlanePlan const& plane) : PlaneStep("gauge", plane)
{
    for (NetworkInput const& input : plane.anode->network.inputs) {
        if (input.is_noise && std::ranges::count(slicings_, slicing_for(plane, input)) == 0) {
            slicings_.push_back(slicing_for(plane, input));
        }
    }
}

Step::Arrays Gauge::arrays(FrameShape const& shape) const
{
    Arrays named{.reads = {tight(plane_, shape), unquiet_in(plane_, shape)}, .writes = {noise_unit(plane_)}};
    for (int const slicing : slicings_) {
        named.reads.push_back(slices(plane_, shape, slicing));
        named.writes.push_back(row_noise(plane_, slicing));
    }
    return with_masks(shape, named);
}

void Gauge::record(gpu::Recorder& gpu) const
{
    FrameShape const& shape = gpu.shape();
    gpu::GaugePass pass{.tight = gpu[tight(plane_, shape)],
                        .masks = plane_masks(gpu, plane_),
                        .unquiet = gpu[unquiet_in(plane_, shape)],
                        .unit = gpu[noise_unit(plane_)].start,
                        .candidates = gpu.scratch<float>(1, plane_.rows).start,
                        .least_unit = plane_.anode->network.least_noise};
    for (int const slicing : slicings_) {
        pass.slices = gpu[slices(plane_, shape, slicing)];
        pass.noises = gpu[row_noise(plane_, slicing)].start;
        gpu.launch(gpu::gauge_rows, {plane_.rows}, pass);
    }
    pass.noises = gpu[row_noise(plane_, 0)].start;
    gpu.launch(gpu::gauge_plane, {1}, pass);
}

void Gauge::dump(Dump& dump) const
{
    dump.store("unit", plane_.index, dump.read(noise_unit(plane_)));
}

} // namespace wirespeed::steps
