#include "steps/chain.hpp"

#include "steps/apply/apply.hpp"
#include "steps/baseline/baseline.hpp"
#include "steps/calibrate/calibrate.hpp"
#include "steps/coherent/coherent.hpp"
#include "steps/coincide/coincide.hpp"
#include "steps/deconvolve/deconvolve.hpp"
#include "steps/deliver/deliver.hpp"
#include "steps/filter/filter.hpp"
#include "steps/gauge/gauge.hpp"
#include "steps/infer/infer.hpp"
#include "steps/level/level.hpp"
#include "steps/lines/lines.hpp"
#include "steps/mask/mask.hpp"
#include "steps/noise/noise.hpp"
#include "steps/refine/refine.hpp"
#include "steps/rois/rois.hpp"
#include "steps/screen/screen.hpp"
#include "steps/shield/shield.hpp"
#include "steps/threshold/threshold.hpp"
#include "steps/unpack/unpack.hpp"

#include <memory>

namespace wirespeed {

using namespace steps;

namespace {

/// What real waveforms need between their pedestals and the transform.
void add_conditioning(Chain& chain, Plan const& plan)
{
    Preset const& preset = plan.anode->preset;
    auto const rows = std::make_shared<AnodeRows const>(plan);
    bool const removes_noise = preset.coherent_removal || preset.line_removal;
    chain.add_if<Survey>(preset.screening || preset.tracks_baselines || removes_noise, rows, false);
    if (!plan.anode->shield_shares.empty()) {
        chain.add<RemoveShieldPulses>(rows);
        chain.add<Survey>(rows, true);
    }
    chain.add_if<ScreenSegments>(preset.screening, rows);
    chain.add_if<TrackBaselines>(preset.tracks_baselines, rows);
    chain.add_if<MaskFaults>(preset.screening, rows);
    chain.add_if<SubtractBaselines>(preset.tracks_baselines, rows);
    chain.add_if<TakeCells>(removes_noise && !preset.tracks_baselines, rows);
    chain.add_if<RemoveCoherent>(preset.coherent_removal, rows);
    chain.add_if<RemoveLines>(preset.line_removal, rows);
    chain.add_if<Survey>(preset.screening, rows, true);
    chain.add_if<ScreenRows>(preset.screening, rows);
}

} // namespace

Chain make_chain(Plan const& plan, bool gives_wiener)
{
    PerPlane<PlanePlan> const planes = {PlanePlan(plan, 0), PlanePlan(plan, 1), PlanePlan(plan, 2)};
    Chain chain{.rows = plan.anode->rows, .length = plan.length, .ratio = plan.ratio, .outputs = gives_wiener ? 2 : 1};

    chain.add<Unpack>();
    chain.add<Transpose>();
    chain.add<Mask>(plan.ratio);
    chain.add_for_each(planes, [&](PlanePlan const& plane) { chain.add<Baseline>(plane); });
    add_conditioning(chain, plan);
    // A fork ends where the planes need one another, or where the next can have the memory of its arrays.
    chain.add_for_each(planes, [&](PlanePlan const& plane) {
        chain.add<Transform>(plane);
        chain.add<Calibrate>(plane);
        chain.add<Deconvolve>(plane);
    });
    chain.add_for_each(planes, [&](PlanePlan const& plane) {
        chain.add<Filter>(plane);
        chain.add<DumpFiltered>(plane);
        chain.add<Threshold>(plane);
        chain.add_if<MeasureNoise>(gives_wiener, plane);
        chain.add_if<Gauge>(needs_gauge(plane), plane);
    });
    auto const cells = std::make_shared<CellTables const>(*plan.anode);
    chain.add_for_each(planes, [&](PlanePlan const& plane) {
        chain.add_if<Coincide>(needs_coincidence(plane), planes, plane.index, cells);
        chain.add_if<Infer>(plane.preset().rois == RoiSource::network, plane);
    });
    chain.add_for_each(planes, [&](PlanePlan const& plane) {
        chain.add<ListRois>(plane);
        chain.add_if<Refine>(needs_refinement(plane), plane);
    });
    chain.add_for_each(planes, [&](PlanePlan const& plane) {
        for (int output = 0; output < chain.outputs; ++output) {
            chain.add<Apply>(plane, static_cast<Output>(output));
            chain.add<Deliver>(plane, static_cast<Output>(output), chain.outputs);
        }
    });
    return chain;
}

} // namespace wirespeed
