#include "workflows/inspection/description.hpp"

#include "core/installation.hpp"
#include "core/text.hpp"
#include "engine/provenance.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <regex>
#include <set>

namespace wirespeed::inspection {
namespace fs = std::filesystem;
namespace {

using nlohmann::json;

bool is_file(fs::path const& path)
{
    std::error_code ignored;
    return fs::is_regular_file(path, ignored);
}

fs::path folder_of(fs::path const& file)
{
    return fs::weakly_canonical(fs::absolute(file).parent_path());
}

/// As a Jsonnet string.
std::string literal(std::string const& text)
{
    return std::regex_match(text.substr(0, 4096), std::regex(R"([\w./-]*)")) ? "'" + text + "'" : to_text(json(text));
}

/// What stands for `base` in a file at `path`.
std::string import_of(Description const& base, fs::path const& path)
{
    fs::path const shipped_folder = fs::weakly_canonical(share_folder() / "detectors");
    json const own = json::parse(base.json);
    bool const is_in_provenance =
        base.path.extension() == ".json" && json::parse(read_text(base.path), nullptr, false).contains("data_files");
    fs::path const name = is_in_provenance ? fs::path(base.name + ".jsonnet").filename() : base.path.filename();
    if (is_in_provenance ? is_file(shipped_folder / name) &&
                               json::parse(read_description((shipped_folder / name).string()).json) == own
                         : folder_of(base.path) == shipped_folder) {
        bool const is_hidden = name == path.filename() || is_file(folder_of(path) / name); // by a file beside this one
        return fmt::format("(import {})", literal((is_hidden ? "detectors" / name : name).string()));
    }
    fs::path const folder = folder_of(base.path) == folder_of(path) ? fs::path() : folder_of(base.path);
    return fmt::format("(import {}){}", literal((folder / base.path.filename()).string()),
                       is_in_provenance ? ".detector" : "");
}

/// Fields that give the full path of each data file that `object` names, and that lies in `folder`.
std::vector<std::string> data_files_in(fs::path const& folder, json const& object)
{
    std::vector<std::string> fields;
    for (auto const& [key, value] : object.items()) {
        if (value.is_object()) {
            if (std::vector<std::string> const inner = data_files_in(folder, value); !inner.empty()) {
                fields.push_back(fmt::format("{}+: {{ {} }}", literal(key), fmt::join(inner, ", ")));
            }
        } else if (value.is_string() && is_file(folder / value.get<std::string>()) &&
                   std::set<std::string>{"wires", "file", "field_response", "response", "channel_map", "noise"}
                       .contains(key)) {
            fields.push_back(fmt::format("{}: {}", key, literal((folder / value.get<std::string>()).string())));
        }
    }
    return fields;
}

std::string bad_channels_field(Description const& base, std::span<std::int32_t const> channels)
{
    constexpr std::size_t per_line = 12;
    json const own = json::parse(base.json);
    bool const is_null = own.contains("bad_channels") && own["bad_channels"].is_null(); // nothing can be added to that
    std::string text = fmt::format("  bad_channels{}: [", is_null ? "" : "+");
    for (std::size_t first = 0; first < channels.size(); first += per_line) {
        text += fmt::format("\n    {},",
                            fmt::join(channels.subspan(first, std::min(per_line, channels.size() - first)), ", "));
    }
    return text + (channels.empty() ? "],\n" : "\n  ],\n");
}

std::string noise_field(ExpectedNoise const& noise)
{
    return fmt::format("electronics+: {{ noise: {{ rms_electrons: [{}], share_without_wire: {} }} }}",
                       fmt::join(noise.electrons, ", "), noise.share_without_wire);
}

std::string lines_field(Description const& base, std::vector<double> const& found_khz, std::string const& preset)
{
    for (std::string const& name : {preset, std::string("best")}) {
        if (base.usual.presets.contains(name) && base.usual.presets.at(name).has("line_removal")) {
            std::vector<double> all;
            for (Setting const& listed : base.usual.presets.at(name)["line_removal"].items_of("listed_khz")) {
                add_line(all, listed.number());
            }
            for (double const khz : found_khz) {
                add_line(all, std::clamp(khz, 1.0, 1e4));
            }
            return fmt::format("  presets+: {{ {}+: {{ line_removal+: {{ listed_khz: [{}] }} }} }},\n",
                               name == "best" ? name : literal(name), fmt::join(all, ", "));
        }
    }
    return fmt::format("  // The noise has lines at {} kHz, but the preset removes none.\n",
                       fmt::join(found_khz, ", "));
}

} // namespace

std::string description_text(Survey const& survey, Conclusions const& found, std::string const& preset,
                             fs::path const& path)
{
    Description const& base = survey.description();
    std::string text = fmt::format("// What wirespeed inspect found in {}. Give this file as --detector.\n{} {{\n",
                                   counted(survey.frames(), "frame"), import_of(base, path));
    if (folder_of(base.path) != folder_of(path)) { // data files are sought beside the outermost description only
        for (std::string const& field : data_files_in(folder_of(base.path), json::parse(base.json))) {
            text += fmt::format("  {},\n", field);
        }
    }
    text += bad_channels_field(base, found.bad_channels);
    if (!found.lines_khz.empty()) {
        text += lines_field(base, found.lines_khz, preset);
    }
    if (found.noise) {
        text += fmt::format("  {},\n", noise_field(*found.noise));
    }
    if (!found.own_noise.empty()) {
        text += "  anodes+: {\n";
        for (auto const& [ident, noise] : found.own_noise) {
            text += fmt::format("    '{}'+: {{ {} }},\n", ident, noise_field(noise));
        }
        text += "  },\n";
    }
    return text + "}\n";
}

std::vector<fs::path> sources_of(Description const& description)
{
    std::regex const import(R"(\bimport(?:str)?\s{0,99}(?:'([^'\n]{1,999})'|"([^"\n]{1,999})\"))");
    std::vector<fs::path> sources = {description.path};
    for (std::size_t index = 0; index < sources.size(); ++index) {
        std::string const text = is_file(sources[index]) ? read_text(sources[index]) : "";
        for (std::sregex_iterator match(text.begin(), text.end(), import); match != std::sregex_iterator(); ++match) {
            fs::path const place = (folder_of(sources[index]) / (match->str(1) + match->str(2))).lexically_normal();
            if (std::ranges::count(sources, place) == 0) {
                sources.push_back(place);
            }
        }
    }
    return sources;
}

} // namespace wirespeed::inspection
