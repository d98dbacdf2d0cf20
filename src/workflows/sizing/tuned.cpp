#include "workflows/sizing/tuned.hpp"

#include "core/check.hpp"
#include "core/threads.hpp"
#include "io/data_file.hpp"
#include "io/file.hpp"
#include "io/settings.hpp"

namespace wirespeed {
namespace {

constexpr char const* settings_format = "wirespeed-settings";

struct Range {
    char const* name;
    int least;
    int most;
};

constexpr auto whole_settings = std::to_array<Range>({{"streams", 1, 16},
                                                      {"copy_streams", 0, 16},
                                                      {"frames_in_flight", 1, 64},
                                                      {"batch", 1, 64},
                                                      {"workers_per_device", 1, 256},
                                                      {"threads_per_device", 1, 65536}});

} // namespace

std::optional<int> Tuned::cores_per_device() const
{
    return settings.contains("threads_per_device") ? std::optional<int>(settings.at("threads_per_device"))
                                                   : std::nullopt;
}

Tuned read_tuned(std::filesystem::path const& path)
{
    return in_context(path.string(), [&] {
        note_source(path);
        Setting const root = Setting::from_json(read_text(path));
        if (!root.has("format") || root["format"].text() != settings_format) {
            refuse("it is not a settings file of wirespeed tune");
        }
        root["version"].integer(1, 1);
        Setting const given = root["settings"];
        given.allow({"streams", "copy_streams", "frames_in_flight", "batch", "batch_timeout_ms", "workers_per_device",
                     "threads_per_device"});
        Tuned tuned{root["product"].text(), root["scenario"].text()};
        for (auto const& [name, least, most] : whole_settings) {
            if (given.has(name)) {
                tuned.settings[name] = given[name].integer(least, most);
            }
        }
        if (given.has("batch_timeout_ms")) {
            tuned.settings["batch_timeout_ms"] = given["batch_timeout_ms"].number(0, 1e4);
        }
        return tuned;
    });
}

report::Json to_json(Tuned const& tuned, report::Json measured)
{
    report::Json settings = report::Json::object();
    for (auto const& [name, value] : tuned.settings) {
        settings[name] = name.ends_with("_ms") ? report::Json(value) : report::Json(static_cast<int>(value));
    }
    return {{"format", settings_format},  {"version", 1},         {"product", tuned.product},
            {"scenario", tuned.scenario}, {"settings", settings}, {"measured", std::move(measured)}};
}

void apply_settings(node::Choice const& settings, Options& options, node::Feeding& feeding)
{
    auto const take = [&]<class T>(char const* name, T& target, int factor = 1) {
        if (auto const found = settings.find(name); found != settings.end()) {
            target = static_cast<T>(found->second * factor);
        }
    };
    take("streams", options.gpu.streams);
    take("copy_streams", options.gpu.copy_streams);
    take("frames_in_flight", options.gpu.frames_in_flight);
    take("batch", feeding.batch);
    take("batch_timeout_ms", feeding.batch_timeout_ms);
    take("workers_per_device", feeding.workers, device_count(options));
    if (settings.contains("threads_per_device")) {
        take("threads_per_device", options.threads, device_count(options));
        options.threads = std::min(options.threads, allowed_threads());
    }
}

int device_count(Options const& options)
{
    return 1 + static_cast<int>(std::ranges::count(options.device, ','));
}

} // namespace wirespeed
