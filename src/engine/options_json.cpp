#include "engine/options_json.hpp"

#include "io/settings.hpp"

#include <limits>

namespace wirespeed {

Options parse_options(std::string const& json)
{
    return in_context("the options", [&] {
        Setting const given = Setting::from_json(json);
        given.allow({"detector", "anode", "preset", "model", "device", "precision", "wiener", "threads",
                     "gpu_memory_bytes", "streams", "copy_streams", "frames_in_flight"});
        auto const text = [&](std::string const& key, auto& value) {
            if (given.has(key)) {
                value = given[key].text();
            }
        };
        auto const count = [&](std::string const& key, auto& value) { // the Processor knows each one's range
            if (given.has(key)) {
                value = given[key].integer(0, std::numeric_limits<int>::max());
            }
        };
        Options options;
        text("detector", options.detector);
        text("preset", options.preset);
        text("model", options.model);
        text("device", options.device);
        count("anode", options.anode);
        count("streams", options.gpu.streams);
        count("copy_streams", options.gpu.copy_streams);
        count("frames_in_flight", options.gpu.frames_in_flight);
        options.threads = given.has("threads") ? given["threads"].integer(0, 65536) : 0;
        options.wiener = given.has("wiener") && given["wiener"].flag();
        if (given.has("precision")) {
            options.precision =
                given["precision"].choice<Precision>({{"auto", Precision::automatic}, {"fp32", Precision::fp32}});
        }
        if (given.has("gpu_memory_bytes")) {
            options.gpu.memory_bytes = static_cast<std::size_t>(given["gpu_memory_bytes"].number(0, 1e18));
        }
        return options;
    });
}

} // namespace wirespeed
