#pragma once

#include "chain/device_pool.hpp"
#include "chain/processor.hpp"
#include "detector/detector.hpp"

namespace wirespeed {

Description load_description(Options const& options);

/// What takes long to start.
struct Parts {
    std::unique_ptr<Detector const> detector;
    std::shared_ptr<Model const> model;
    std::unique_ptr<DevicePool> devices;
};

/// Reads the detector's files while the devices open.
Parts start(Options const& options, Description const& description, std::shared_ptr<Threads> const& threads,
            EventSink* events);

} // namespace wirespeed
