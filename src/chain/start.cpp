#include "chain/start.hpp"

#include "backend/devices.hpp"
#include "chain/observers.hpp"
#include "core/check.hpp"
#include "core/installation.hpp"

namespace wirespeed {
namespace {

/// Null if the preset needs none.
std::shared_ptr<Model const> load_model(Options const& options, Description const& description, EventSink* events)
{
    bool needed = description.usual.preset(options.preset).uses_network();
    for (auto const& [ident, anode] : description.exceptions) {
        needed = anode.preset(options.preset).uses_network() || needed;
    }
    if (!needed) {
        return nullptr;
    }
    std::string const& shipped = description.usual.preset(options.preset).model;
    if (options.model.empty() && shipped.empty()) {
        refuse("the preset \"{}\" needs an ROI network: name one with --model", options.preset);
    }
    Scope const scope(events, "read model");
    return std::make_shared<Model const>(
        read_model(options.model.empty() ? share_folder() / "models" / shipped : options.model));
}

} // namespace

Description load_description(Options const& options)
{
    Observers observers(options.events);
    Scope const scope(&observers, "read description");
    return read_description(options.detector);
}

Parts start(Options const& options, Description const& description, std::shared_ptr<Threads> const& threads,
            EventSink* events)
{
    check_range("the number of streams", options.gpu.streams, 1, 16);
    check_range("the number of copy streams", options.gpu.copy_streams, 0, 16);
    check_range("the number of frames in flight", options.gpu.frames_in_flight, 1, 1024);
    Parts parts{.model = load_model(options, description, events)};
    std::array<std::exception_ptr, 2> failures; // so that which is told does not depend on which comes first
    threads->for_each(2, [&](int task, int /*slot*/) {
        try {
            Scope const scope(events, task == 0 ? "read detector" : "open device");
            if (task == 0) {
                parts.detector = std::make_unique<Detector const>(description);
            } else {
                parts.devices = std::make_unique<DevicePool>(
                    open_devices(options.device, {parts.model, options.precision, threads, options.gpu}));
            }
        } catch (...) {
            failures[task] = std::current_exception();
        }
    });
    for (std::exception_ptr const& failure : failures) {
        if (failure) {
            std::rethrow_exception(failure);
        }
    }
    return parts;
}

} // namespace wirespeed
