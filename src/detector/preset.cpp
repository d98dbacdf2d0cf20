#include "detector/preset.hpp"

#include "core/arithmetic.hpp"
#include "core/units.hpp"

#include <algorithm>
#include <cmath>

namespace wirespeed {
namespace {

TimeFilter parse_filter(Setting const& filter)
{
    filter.allow({"low_pass_mhz", "power", "high_pass_mhz", "keeps_mean", "gain"});
    return {.low_pass = filter["low_pass_mhz"].positive() * units::megahertz,
            .power = filter["power"].positive(),
            .high_pass = filter.has("high_pass_mhz") ? filter["high_pass_mhz"].positive() * units::megahertz : 0,
            .keeps_mean = filter.has("keeps_mean") && filter["keeps_mean"].flag(),
            .gain = filter.has("gain") ? filter["gain"].positive() : 1};
}

Threshold parse_threshold(Setting const& threshold)
{
    threshold.allow({"noise", "factor", "offset_electrons"});
    return {.estimator = threshold["noise"].choice<NoiseEstimator>(
                {{"deviation", NoiseEstimator::deviation}, {"median", NoiseEstimator::median}}),
            .factor = static_cast<float>(threshold["factor"].positive()),
            .offset = static_cast<float>(threshold["offset_electrons"].number(0, 1e9))};
}

Rebaselining parse_rebaselining(Setting const& rule)
{
    rule.allow({"anchor_slices", "clips_negative"});
    return {.anchor_slices = rule["anchor_slices"].integer(0, 1000), .clips_negative = rule["clips_negative"].flag()};
}

Screening parse_screening(Setting const& given)
{
    given.allow({"dead_below", "noisy_above"});
    return {static_cast<float>(given["dead_below"].number(0, 1)),
            static_cast<float>(given["noisy_above"].number(1, 1e9))};
}

CoherentRemoval parse_removal(Setting const& given, double counts_per_electron)
{
    given.allow({"protection_sigmas", "least_protection_electrons", "most_protection_electrons", "protection_ticks"});
    double const least = given["least_protection_electrons"].number(0, 1e9);
    return {.protection_sigmas = static_cast<float>(given["protection_sigmas"].positive()),
            .least_protection = static_cast<float>(least * counts_per_electron),
            .most_protection =
                static_cast<float>(given["most_protection_electrons"].number(least, 1e9) * counts_per_electron),
            .protection_ticks = given["protection_ticks"].integer(0, 1000)};
}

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

} // namespace

double TimeFilter::operator()(double frequency) const
{
    if (frequency == 0 && !keeps_mean) {
        return 0;
    }
    double const low = gain * std::exp(-0.5 * std::pow(frequency / low_pass, power));
    return high_pass > 0 ? low * -std::expm1(-square(frequency / high_pass)) : low;
}

bool Preset::uses_network() const
{
    return std::ranges::count(planes, RoiSource::network, &PlanePreset::rois) > 0;
}

Preset parse_preset(Setting const& preset, double counts_per_electron)
{
    preset.allow({"delay_us", "bandwidth_mhz", "spng_response_slips", "cell_offset_pitches", "tight_rebin", "model",
                  "screening", "coherent_removal", "U", "V", "W"});
    return {.delay = preset["delay_us"].number(-1000, 1000) * units::us,
            .bandwidth = preset["bandwidth_mhz"].positive() * units::megahertz,
            .spng_response_slips = preset["spng_response_slips"].flag(),
            .cell_offset = preset["cell_offset_pitches"].number(-1, 1),
            .tight_rebin = parse_rebin(preset["tight_rebin"]),
            .planes = {parse_plane(preset["U"]), parse_plane(preset["V"]), parse_plane(preset["W"])},
            .screening = preset.has("screening") ? std::optional(parse_screening(preset["screening"])) : std::nullopt,
            .coherent_removal = preset.has("coherent_removal")
                                    ? std::optional(parse_removal(preset["coherent_removal"], counts_per_electron))
                                    : std::nullopt,
            .model = preset.has("model") ? preset["model"].text() : ""};
}

} // namespace wirespeed
