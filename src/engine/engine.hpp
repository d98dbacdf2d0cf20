#pragma once

#include "engine/admission.hpp"
#include "engine/device_pool.hpp"
#include "engine/observers.hpp"
#include "engine/plan_cache.hpp"
#include "engine/processor.hpp"

#include <memory>

namespace wirespeed {

Description load_description(Options const& options);

/// All that lies behind a Processor. The frames that are under way keep it alive.
struct Engine {
    Engine(Options given, Description const& description);

    /// What takes long to start.
    struct Parts {
        std::shared_ptr<Model const> model; ///< null if the preset needs none
        std::unique_ptr<Detector const> detector;
        std::unique_ptr<DevicePool> devices;
    };

    Options options;
    Observers observers;
    std::shared_ptr<Threads> threads;
    Parts parts;
    Detector const& detector = *parts.detector;
    DevicePool& devices = *parts.devices;
    Admission admission;
    PlanCache plans;
    std::atomic<std::int64_t> doubts_told = 0;
    std::string server_provenance; ///< JSON; empty unless the device is a server

    /// As a warning, unless there have been many.
    void tell_doubt(std::string_view doubt);
};

} // namespace wirespeed
