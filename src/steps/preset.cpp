#include "steps/preset.hpp"

#include "core/check.hpp"
#include "core/units.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <vector>

namespace wirespeed {
namespace {

PlanePreset parse_plane(Setting const& plane)
{
    plane.allow({"wire_filter_sigma", "response_floor", "filters", "threshold", "rois", "rebaselining"});
    Setting const filters = plane["filters"];
    filters.allow({"gauss", "wiener", "loose"});
    PlanePreset parsed{
        .wire_filter_sigma = plane["wire_filter_sigma"].positive(),
        .response_floor = plane.has("response_floor") ? plane["response_floor"].number(0, 1) : 0,
        .filters = {{"gauss", parse_filter(filters["gauss"])}, {"wiener", parse_filter(filters["wiener"])}},
        .threshold = parse_threshold(plane["threshold"]),
        .rois = plane["rois"].choice<RoiSource>({{"tight", RoiSource::tight}, {"network", RoiSource::network}}),
        .rebaselining = parse_rebaselining(plane["rebaselining"])};
    if (filters.has("loose")) {
        parsed.filters["loose"] = parse_filter(filters["loose"]);
    }
    return parsed;
}

/// \param counts_per_electron  the height of a collected electron's pulse
Preset parse_preset(Setting const& preset, double counts_per_electron)
{
    preset.allow({"delay_us", "bandwidth_mhz", "spng_response_slips", "cell_offset_pitches", "tight_rebin", "model",
                  "screening", "baseline", "coherent_removal", "line_removal", "U", "V", "W"});
    return {.delay = preset["delay_us"].number(-1000, 1000) * units::us,
            .bandwidth = preset["bandwidth_mhz"].positive() * units::megahertz,
            .spng_response_slips = preset["spng_response_slips"].flag(),
            .cell_offset = preset["cell_offset_pitches"].number(-1, 1),
            .tight_rebin = parse_rebin(preset["tight_rebin"]),
            .planes = {parse_plane(preset["U"]), parse_plane(preset["V"]), parse_plane(preset["W"])},
            .screening = preset.has("screening") ? std::optional(parse_screening(preset["screening"])) : std::nullopt,
            .tracks_baselines =
                preset.has("baseline") && preset["baseline"].choice<bool>({{"median", false}, {"tracked", true}}),
            .coherent_removal = preset.has("coherent_removal")
                                    ? std::optional(parse_removal(preset["coherent_removal"], counts_per_electron))
                                    : std::nullopt,
            .line_removal =
                preset.has("line_removal") ? std::optional(parse_line_removal(preset["line_removal"])) : std::nullopt,
            .model = preset.has("model") ? preset["model"].text() : ""};
}

} // namespace

bool Preset::uses_network() const
{
    return std::ranges::count(planes, RoiSource::network, &PlanePreset::rois) > 0;
}

Preset read_preset(AnodeDescription const& anode, std::string const& name)
{
    if (!anode.presets.contains(name)) {
        std::vector<std::string> names;
        names.reserve(anode.presets.size());
        for (auto const& [known, preset] : anode.presets) {
            names.push_back(known);
        }
        refuse("the detector has no preset \"{}\" (it has {})", name, fmt::join(names, ", "));
    }
    return parse_preset(anode.presets.at(name), anode.electronics.counts_per_electron());
}

void check_presets(Description const& description)
{
    auto const check = [&](AnodeDescription const& anode) {
        for (auto const& named : anode.presets) {
            in_context(description.path.string(), [&] { read_preset(anode, named.first); });
        }
    };
    check(description.usual);
    for (auto const& [ident, anode] : description.exceptions) {
        check(anode);
    }
}

} // namespace wirespeed
