#pragma once

#include "core/recent_cache.hpp"
#include "engine/device_pool.hpp"
#include "steps/anode_plan.hpp"

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace wirespeed {

/// Plans and chains, made when a frame first needs them. Anodes of one shape share them. What it refuses is the job's
/// own fault, and so a SetupError. Thread-safe.
class PlanCache {
  public:
    /// \param model  null if the preset needs none
    PlanCache(Detector const& detector, std::string preset, bool gives_wiener, Model const* model, DevicePool& devices,
              EventSink& events);

    std::shared_ptr<AnodePlan const> anode(int ident);

    /// The chain for frames of so many recorded ticks, on one of the devices.
    std::shared_ptr<Backend> backend(int ident, int ticks, TickRatio ratio, int device);

  private:
    struct KnownAnode {
        std::mutex mutex;
        std::shared_ptr<AnodePlan const> plan;
    };

    struct Loaded {
        std::shared_ptr<Chain const> chain;
        std::map<int, std::shared_ptr<Backend>> backends; ///< by device
    };

    /// Few padded lengths are fast, so many frames share one.
    struct Lengths {
        std::mutex mutex;
        RecentCache<std::pair<int, TickRatio>, Loaded> recent{3};
    };

    Detector const& detector_;
    std::string preset_;
    bool gives_wiener_;
    NetworkUse network_;
    DevicePool& devices_;
    EventSink& events_;

    std::map<int, KnownAnode> anodes_; ///< by ident
    std::mutex shapes_mutex_;
    std::map<std::string, std::shared_ptr<AnodePlan const>> shapes_;
    RecentCache<AnodePlan const*, Lengths> chains_;
};

} // namespace wirespeed
