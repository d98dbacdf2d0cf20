#include "steps/chain.hpp"

#include "steps/apply/apply.hpp"
#include "steps/baseline/baseline.hpp"
#include "steps/coherent/coherent.hpp"
#include "steps/coincide/coincide.hpp"
#include "steps/deconvolve/deconvolve.hpp"
#include "steps/filter/filter.hpp"
#include "steps/infer/infer.hpp"
#include "steps/mask/mask.hpp"
#include "steps/screen/screen.hpp"
#include "steps/threshold/threshold.hpp"
#include "steps/unpack/unpack.hpp"

#include <memory>

namespace wirespeed {

using namespace steps;

Chain make_chain(Plan const& plan)
{
    Preset const& preset = plan.anode->preset;
    PerPlane<PlanePlan> const planes = {PlanePlan(plan, 0), PlanePlan(plan, 1), PlanePlan(plan, 2)};
    Chain chain{.rows = plan.anode->rows, .length = plan.length, .ratio = plan.ratio};

    chain.add<Unpack>();
    chain.add<Transpose>();
    chain.add<Mask>(plan.ratio);
    for (PlanePlan const& plane : planes) {
        chain.add<Baseline>(plane);
        if (preset.screening || preset.coherent_removal) {
            chain.add<Screen>(plane, preset.screening);
        }
        if (preset.coherent_removal) {
            chain.add<RemoveCoherent>(plane, *preset.coherent_removal);
        }
        chain.add<Transform>(plane);
        chain.add<Deconvolve>(plane);
        chain.add<Filter>(plane);
        chain.add<DumpFiltered>(plane);
        chain.add<Threshold>(plane);
    }
    auto const cells = std::make_shared<CellTables const>(*plan.anode);
    for (PlanePlan const& plane : planes) {
        if (needs_coincidence(plane)) {
            chain.add<Coincide>(planes, plane.index, cells);
        }
        if (plane.preset().rois == RoiSource::network) {
            chain.add<Infer>(plane);
        }
        chain.add<Apply>(plane);
    }
    return chain;
}

} // namespace wirespeed
