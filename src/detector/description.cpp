#include "detector/description.hpp"

#include "core/check.hpp"
#include "core/installation.hpp"
#include "core/units.hpp"
#include "io/data_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <numeric>
#include <set>

namespace wirespeed {
namespace fs = std::filesystem;
namespace {

constexpr int most_channels = 1'000'000'000;

fs::path locate(std::string const& name)
{
    std::set<std::string> shipped;
    for (fs::path const& file : fs::directory_iterator(share_folder() / "detectors")) {
        if (file.extension() == ".jsonnet") {
            if (file.stem() == name) {
                return file;
            }
            shipped.insert(file.stem().string());
        }
    }
    if (std::error_code ignored; !fs::exists(name, ignored)) {
        refuse("the detector \"{}\" is neither a file nor one of {}", name, fmt::join(shipped, ", "));
    }
    return name;
}

TickRatio parse_recording(Setting const& given)
{
    if (!given.has("recorded_tick_ns")) {
        return {};
    }
    double const recorded = granule_ticks * given["tick_ns"].positive() / given["recorded_tick_ns"].positive();
    if (recorded != std::trunc(recorded) || recorded > granule_ticks) {
        given["recorded_tick_ns"].reject("tick_ns or more, and a whole number of them must last as long as 128 ticks");
    }
    int const common = std::gcd(static_cast<int>(recorded), granule_ticks);
    return {static_cast<int>(recorded) / common, granule_ticks / common};
}

ExpectedNoise parse_expected_noise(Setting const& given)
{
    given.allow({"rms_electrons", "share_without_wire"});
    return {per_plane(given["rms_electrons"], 1, 1e6), given["share_without_wire"].number(0.01, 1)};
}

Electronics parse_electronics(Setting const& given)
{
    given.allow({"gain_mv_per_fc", "postgain", "shaping_us", "response", "tick_ns", "recorded_tick_ns", "adc_bits",
                 "adc_low_v", "adc_high_v", "rc_ms", "noise"});
    bool const is_tabulated = given.has("response");
    for (char const* const key : {"gain_mv_per_fc", "shaping_us"}) {
        if (is_tabulated && given.has(key)) {
            given[key].reject("null, since the table in \"response\" has its own");
        }
    }
    double const low = given["adc_low_v"].number();
    if (given["adc_high_v"].number() <= low) {
        given["adc_high_v"].reject("above adc_low_v");
    }
    return {.gain = is_tabulated ? 0
                                 : given["gain_mv_per_fc"].positive() * given["postgain"].positive() *
                                       units::millivolt / units::femtocoulomb,
            .postgain = given["postgain"].positive(),
            .shaping = is_tabulated ? 0 : given["shaping_us"].positive() * units::us,
            .tick = given["tick_ns"].positive(),
            .recording = parse_recording(given),
            .adc_bits = given["adc_bits"].integer(1, 15),
            .adc_low = low * units::volt,
            .adc_high = given["adc_high_v"].number() * units::volt,
            .rc_times = parse_rc_times(given),
            .noise = given.has("noise") ? std::optional(parse_expected_noise(given["noise"])) : std::nullopt,
            .response_file = is_tabulated ? given["response"].text() : ""};
}

WrappedAnode::Plane parse_wound_plane(Setting const& plane)
{
    plane.allow({"wires", "distance_mm", "pitch_mm", "angle_deg", "half_width_mm", "first_mm", "top_mm"});
    return {.wires = plane["wires"].integer(2, 30000),
            .distance = plane["distance_mm"].positive(),
            .pitch = plane["pitch_mm"].positive(),
            .angle = plane["angle_deg"].number(-89, 89) * units::degree,
            .half_width = plane["half_width_mm"].positive(),
            .first = plane["first_mm"].number(),
            .top = plane["top_mm"].number()};
}

std::vector<WrappedAnode> parse_wound_anodes(Setting const& list)
{
    std::vector<WrappedAnode> anodes;
    for (Setting const& anode : list.items()) {
        anode.allow({"ident", "first_channel", "centre_x_mm", "centre_z_mm", "bottom_mm", "conductors_per_face", "U",
                     "V", "W"});
        anodes.push_back(
            {.ident = anode["ident"].integer(0, most_channels),
             .first_channel = anode["first_channel"].integer(0, most_channels),
             .centre_x = anode["centre_x_mm"].number(),
             .centre_z = anode["centre_z_mm"].number(),
             .bottom = anode["bottom_mm"].number(),
             .conductors_per_face = anode["conductors_per_face"].integer(1, 30000),
             .planes = {parse_wound_plane(anode["U"]), parse_wound_plane(anode["V"]), parse_wound_plane(anode["W"])}});
    }
    return anodes;
}

WireSource parse_wires(Setting const& given)
{
    if (given.is_text() || given.is_list()) {
        return given.is_text() ? WireSource{given.text()} : WireSource{.wound = parse_wound_anodes(given)};
    }
    WireSource source{given.allow({"file", "copies"})["file"].text()};
    for (Setting const& copy : given["copies"].items()) {
        copy.allow({"ident", "original", "first_channel", "shift_x_mm", "shift_y_mm", "shift_z_mm"});
        auto const shift = [&](char const* key) { return copy.has(key) ? copy[key].number() : 0; };
        source.copies.push_back({.ident = copy["ident"].integer(0, most_channels),
                                 .original = copy["original"].integer(0, most_channels),
                                 .first_channel = copy["first_channel"].integer(0, most_channels),
                                 .shift_x = shift("shift_x_mm"),
                                 .shift = {shift("shift_z_mm"), shift("shift_y_mm")}});
    }
    if (source.copies.empty()) {
        given["copies"].reject("one or more anodes");
    }
    return source;
}

WireStack parse_stack(Setting const& given)
{
    given.allow(
        {"grids", "pitch_mm", "wire_radius_mm", "drift_field_v_per_cm", "speed_mm_per_us", "origin_mm", "reach"});
    WireStack stack{.pitch = given["pitch_mm"].positive(),
                    .wire_radius = given["wire_radius_mm"].number(1e-3, given["pitch_mm"].number() / 10),
                    .drift_field = given["drift_field_v_per_cm"].positive() / units::cm,
                    .speed = given["speed_mm_per_us"].number(0.1, 10) / units::us,
                    .origin = given["origin_mm"].number(1, 500),
                    .reach = given["reach"].integer(0, 30)};
    for (Setting const& grid : given["grids"].items()) {
        grid.allow({"distance_mm", "bias_v"});
        double const farthest =
            stack.grids.empty() ? stack.origin : stack.grids.back().distance - 4 * stack.wire_radius;
        stack.grids.push_back({grid["distance_mm"].number(2 * stack.wire_radius, farthest), grid["bias_v"].number()});
    }
    if (stack.grids.size() < plane_count) {
        given["grids"].reject("U, V and W, after any shield planes");
    }
    return stack;
}

BoardLayout parse_boards(Setting const& plane)
{
    plane.allow({"channels", "offset"});
    return {plane["channels"].integer(2, BoardLayout::most_channels), plane["offset"].integer(0, most_channels)};
}

AnodeDescription parse_anode(Setting const& anode)
{
    AnodeDescription parsed{.electronics = parse_electronics(anode["electronics"])};
    if (anode["field_response"].is_text()) {
        parsed.field_response = anode["field_response"].text();
    } else {
        parsed.field_response = parse_stack(anode["field_response"]);
    }
    if (anode.has("boards")) {
        Setting const boards = anode["boards"].allow({"U", "V", "W"});
        parsed.boards = {parse_boards(boards["U"]), parse_boards(boards["V"]), parse_boards(boards["W"])};
    }
    for (std::string const& name : anode["presets"].keys()) {
        parsed.presets.emplace(name, anode["presets"][name]);
    }
    if (anode.has("simulation")) {
        parsed.simulation = parse_simulation(anode["simulation"]);
    }
    return parsed;
}

int parse_ident(std::string const& key)
{
    int ident = 0;
    auto const [end, error] = std::from_chars(key.data(), key.data() + key.size(), ident);
    if (error != std::errc() || end != key.data() + key.size()) {
        refuse("the keys of \"anodes\" must be anode idents, not \"{}\"", key);
    }
    return ident;
}

std::vector<std::vector<int>> parse_groups(Setting const& root)
{
    std::vector<std::vector<int>> groups;
    std::set<int> seen;
    for (Setting const& group : root.items_of("groups")) {
        groups.emplace_back();
        for (Setting const& channel : group.items()) {
            if (!seen.insert(groups.back().emplace_back(channel.integer(0, most_channels))).second) {
                channel.reject("a channel that no group has named before");
            }
        }
    }
    return groups;
}

/// A later entry overrules an earlier one, key by key.
std::map<int, Calibration> parse_calibration(Setting const& root)
{
    std::map<int, Calibration> all;
    for (Setting const& entry : root.items_of("calibration")) {
        entry.allow({"channels", "gain", "shaping_us", "delay_us"});
        for (Setting const& channel : entry["channels"].items()) {
            Calibration& own = all[channel.integer(0, most_channels)];
            own.gain = entry.has("gain") ? entry["gain"].number(0.01, 100) : own.gain;
            own.shaping = entry.has("shaping_us") ? entry["shaping_us"].number(0.1, 10) * units::us : own.shaping;
            own.delay = entry.has("delay_us") ? entry["delay_us"].number(-10, 10) * units::us : own.delay;
        }
    }
    return all;
}

Description parse_root(Setting const& root)
{
    root.allow({"name", "wires", "field_response", "electronics", "boards", "groups", "calibration", "bad_channels",
                "channel_map", "presets", "anodes", "simulation"});
    Description parsed{.name = root["name"].text(), .json = root.to_json(), .usual = parse_anode(root)};
    parsed.wires = parse_wires(root["wires"]);
    if (root.has("groups") && root["groups"].is_text()) {
        parsed.groups_by_stream = root["groups"].choice<bool>({{"streams", true}});
        if (!root.has("channel_map")) {
            root["groups"].reject("lists of channels, unless there is a channel_map");
        }
    } else {
        parsed.groups = parse_groups(root);
    }
    parsed.calibration = parse_calibration(root);
    parsed.channel_map = root.has("channel_map") ? root["channel_map"].text() : "";
    for (Setting const& channel : root.items_of("bad_channels")) {
        parsed.bad_channels.insert(channel.integer(0, most_channels));
    }
    for (std::string const& key : root.has("anodes") ? root["anodes"].keys() : std::vector<std::string>()) {
        Setting const changes = root["anodes"][key];
        changes.allow({"field_response", "electronics", "boards", "presets", "simulation"});
        if (!parsed.exceptions.emplace(parse_ident(key), parse_anode(root.patched(changes))).second) {
            refuse("\"anodes\" names anode {} twice", parse_ident(key));
        }
        if (parsed.anode(parse_ident(key)).electronics.tick != parsed.usual.electronics.tick) {
            refuse("anode {} has a tick_ns of its own, but a result has one for all its anodes (if its digitiser "
                   "differs, give recorded_tick_ns)",
                   key);
        }
    }
    return parsed;
}

} // namespace

AnodeDescription const& Description::anode(int ident) const
{
    auto const found = exceptions.find(ident);
    return found != exceptions.end() ? found->second : usual;
}

double Description::recorded_tick() const
{
    double longest = usual.electronics.recorded_tick();
    for (auto const& [ident, own] : exceptions) {
        longest = std::max(longest, own.electronics.recorded_tick());
    }
    return longest;
}

TickRatio Description::stated_ratio(double tick_ns) const
{
    auto const matches = [&](double tick) { return std::abs(tick_ns / tick - 1) < 1e-6; };
    if (matches(usual.electronics.tick)) {
        return {};
    }
    if (matches(usual.electronics.recorded_tick())) {
        return usual.electronics.recording;
    }
    for (auto const& [ident, own] : exceptions) {
        if (matches(own.electronics.recorded_tick())) {
            return own.electronics.recording;
        }
    }
    refuse("its tick is {} ns, but that of the detector {} is {} ns{}", tick_ns, name, recorded_tick(),
           matches(512) ? " (for ProtoDUNE's data, give --detector pdhd-data or pdvd-data)" : "");
}

TickRatio Description::ratio_of(int ident, double tick_ns) const
{
    return stated_ratio(tick_ns) == TickRatio() ? TickRatio() : anode(ident).electronics.recording;
}

Description read_description(std::string const& name)
{
    fs::path const path = locate(name);
    std::vector<fs::path> libraries = data_folders();
    libraries.insert(libraries.begin(), {share_folder() / "detectors", share_folder()});
    return parse_description(in_context(path.string(), [&] { return Setting::from_jsonnet(path, libraries); }), path);
}

Description parse_description(Setting const& root, fs::path const& path)
{
    Description description = in_context(path.string(), [&] { return parse_root(root); });
    description.path = path;
    return description;
}

} // namespace wirespeed
