#include "engine/engine.hpp"

#include "core/check.hpp"
#include "core/installation.hpp"
#include "core/log.hpp"
#include "runtime/devices.hpp"

#include <array>
#include <exception>

namespace wirespeed {
namespace {

std::shared_ptr<Model const> load_model(Options const& options, Description const& description, int threads,
                                        EventSink* events)
{
    Preset const usual = read_preset(description.usual, options.preset);
    bool needed = usual.uses_network();
    for (auto const& [ident, anode] : description.exceptions) {
        needed = read_preset(anode, options.preset).uses_network() || needed;
    }
    if (!needed) {
        return nullptr;
    }
    if (options.model.empty() && usual.model.empty()) {
        refuse("the preset \"{}\" needs an ROI network: name one with --model", options.preset);
    }
    Scope const scope(events, "read model");
    return std::make_shared<Model const>(
        read_model(options.model.empty() ? share_folder() / "models" / usual.model : options.model, threads));
}

/// Reads the detector's files while the devices open.
Engine::Parts start(Options const& options, Description const& description, std::shared_ptr<Threads> const& threads,
                    EventSink* events)
{
    check_presets(description);
    check_range("the number of streams", options.gpu.streams, 1, 16);
    check_range("the number of copy streams", options.gpu.copy_streams, 0, 16);
    check_range("the number of frames in flight", options.gpu.frames_in_flight, 1, 1024);

    Engine::Parts parts{.model = load_model(options, description, threads->count(), events)};
    std::array<std::exception_ptr, 2> failures; // so that which is told does not depend on which comes first
    threads->for_each(2, [&](int task, int /*slot*/) {
        try {
            Scope const scope(events, task == 0 ? "read detector" : "open device");
            if (task == 0) {
                parts.detector = std::make_unique<Detector const>(description);
            } else {
                parts.devices = std::make_unique<DevicePool>(
                    open_devices(options.device, {parts.model, options.precision, threads, options.gpu}), *threads);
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

} // namespace

Description load_description(Options const& options)
{
    Observers observers(options.events);
    Scope const scope(&observers, "read description");
    return read_description(options.detector);
}

void Engine::tell_doubt(std::string_view doubt)
{
    constexpr int most_told = 12;
    if (std::int64_t const told = doubts_told++; told < most_told) {
        warn(doubt);
    } else if (told == most_told) {
        warn("more results may be wrong; from here on, only the results and their provenance say so");
    }
}

Engine::Engine(Options given, Description const& description)
    : options(std::move(given)), observers(options.events), threads(std::make_shared<Threads>(options.threads)),
      parts(start(options, description, threads, &observers)), admission(detector, options.preset, options.anode),
      plans(detector, options.preset, options.wiener, parts.model.get(), devices, observers)
{
    if (!options.tuned_for.empty() && options.tuned_for != devices[0].product()) {
        warn(fmt::format("the settings were tuned for {}, but this is {}", options.tuned_for, devices[0].product()));
    }
}

} // namespace wirespeed
