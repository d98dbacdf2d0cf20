#include "detector/simulation_settings.hpp"

#include "core/units.hpp"

namespace wirespeed {
namespace {

DriftVolume parse_volume(Setting const& volume)
{
    volume.allow({"anode", "face", "cut_x_mm", "response_x_mm", "cathode_x_mm"});
    DriftVolume const parsed{.anode = volume["anode"].integer(0, 1'000'000'000),
                             .face = volume.has("face") ? std::optional(volume["face"].integer(0, 1)) : std::nullopt,
                             .cut_x = volume["cut_x_mm"].number(),
                             .response_x = volume["response_x_mm"].number(),
                             .cathode_x = volume["cathode_x_mm"].number()};
    if ((parsed.response_x - parsed.cut_x) * (parsed.cathode_x - parsed.response_x) <= 0) {
        volume["response_x_mm"].reject("between the cut and the cathode");
    }
    return parsed;
}

ParametricNoise parse_noise(Setting const& noise)
{
    noise.allow({"rms_electrons", "corner_mhz", "white_share"});
    return {.electrons = per_plane(noise["rms_electrons"], 0, 1e6),
            .corner = noise["corner_mhz"].positive() * units::megahertz,
            .white_share = noise["white_share"].number(0, 1)};
}

} // namespace

PerPlane<std::vector<double>> parse_rc_times(Setting const& owner)
{
    PerPlane<std::vector<double>> times;
    for (int plane = 0; plane < plane_count && owner.has("rc_ms"); ++plane) {
        Setting const given = owner["rc_ms"];
        for (Setting const& time :
             given.is_list() ? given.items() : given.allow({"U", "V", "W"}).items_of(std::string(plane_names[plane]))) {
            times[plane].push_back(time.number(0.01, 1e6) * units::ms);
        }
    }
    return times;
}

SimulationSettings parse_simulation(Setting const& given)
{
    given.allow({"volumes", "up", "drift_speed_mm_per_us", "longitudinal_diffusion_cm2_per_s",
                 "transverse_diffusion_cm2_per_s", "lifetime_ms", "start_us", "ticks", "slip_ticks", "rc_ms",
                 "baselines_v", "noise", "truth_blur_ticks", "truth_blur_pitches"});
    constexpr double diffusion_unit = units::cm * units::cm / units::s;
    SimulationSettings parsed{
        .drifts_vertically = given.has("up") && given["up"].choice<bool>({{"x", true}, {"y", false}}),
        .drift_speed = given["drift_speed_mm_per_us"].positive() * units::mm / units::us,
        .longitudinal_diffusion = given["longitudinal_diffusion_cm2_per_s"].number(0, 1000) * diffusion_unit,
        .transverse_diffusion = given["transverse_diffusion_cm2_per_s"].number(0, 1000) * diffusion_unit,
        .lifetime = given["lifetime_ms"].positive() * units::ms,
        .start_time = given["start_us"].number() * units::us,
        .ticks = given["ticks"].integer(1, 10'000'000),
        .slip_ticks = given["slip_ticks"].number(0, 1),
        .baselines = per_plane(given["baselines_v"], -100, 100, units::volt),
        .truth_blur_ticks = per_plane(given["truth_blur_ticks"], 0, 100),
        .truth_blur_pitches = per_plane(given["truth_blur_pitches"], 0, 100)};
    for (Setting const& volume : given["volumes"].items()) {
        parsed.volumes.push_back(parse_volume(volume));
    }
    parsed.rc_times = parse_rc_times(given);
    if (parsed.volumes.empty()) {
        given["volumes"].reject("one or more volumes");
    }
    if (given["noise"].is_text()) {
        parsed.noise = given["noise"].text();
    } else {
        parsed.noise = parse_noise(given["noise"]);
    }
    return parsed;
}

} // namespace wirespeed
