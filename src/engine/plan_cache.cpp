#include "engine/plan_cache.hpp"

#include "core/check.hpp"
#include "steps/chain.hpp"

#include <algorithm>

namespace wirespeed {

namespace {

/// A chain's tables take tens of MB for an anode of 2560 channels, and less for a smaller one.
std::size_t shapes_kept(Detector const& detector)
{
    return std::clamp(12 * 2560 / std::ranges::max_element(detector.anodes(), {}, &Anode::rows)->rows(), 12, 48);
}

} // namespace

PlanCache::PlanCache(Detector const& detector, std::string preset, bool gives_wiener, Model const* model,
                     DevicePool& devices, EventSink& events)
    : detector_(detector), preset_(std::move(preset)), gives_wiener_(gives_wiener),
      network_(model != nullptr ? model->use : NetworkUse()), devices_(devices), events_(events),
      chains_(shapes_kept(detector))
{
    for (Anode const& anode : detector.anodes()) {
        anodes_[anode.ident()];
    }
}

std::shared_ptr<AnodePlan const> PlanCache::anode(int ident)
{
    KnownAnode& known = anodes_.at(ident);
    std::scoped_lock const lock(known.mutex);
    if (!known.plan) {
        Scope const scope(&events_, "plan anode");
        auto const plan =
            as_setup([&] { return std::make_shared<AnodePlan const>(detector_, ident, preset_, network_); });
        std::scoped_lock const shapes_lock(shapes_mutex_);
        known.plan = shapes_.try_emplace(plan->shape, plan).first->second;
    }
    return known.plan;
}

std::shared_ptr<Backend> PlanCache::backend(int ident, int ticks, TickRatio ratio, int device)
{
    std::shared_ptr<AnodePlan const> const plan = anode(ident);
    std::shared_ptr<Lengths> const lengths = chains_.get(plan.get(), [] { return std::make_shared<Lengths>(); });
    int const length = plan->padded_length(ticks, ratio);

    std::scoped_lock const lock(lengths->mutex);
    return as_setup([&] {
        std::shared_ptr<Loaded> const loaded = lengths->recent.get({length, ratio}, [&] {
            Scope const scope(&events_, "plan length");
            return std::make_shared<Loaded>(
                Loaded{std::make_shared<Chain const>(make_chain(Plan(plan, length, ratio), gives_wiener_))});
        });
        std::shared_ptr<Backend>& backend = loaded->backends[device];
        if (!backend) {
            Scope const scope(&events_, "load plan");
            backend = devices_[device].load(loaded->chain);
        }
        return backend;
    });
}

} // namespace wirespeed
