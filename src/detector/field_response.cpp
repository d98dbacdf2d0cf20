#include "detector/field_response.hpp"

#include "core/check.hpp"
#include "detector/json_file.hpp"

#include <algorithm>
#include <cmath>

namespace wirespeed {
namespace {

PlaneResponse parse_plane(JsonElement plane)
{
    PlaneResponse parsed{.pitch = real(plane["pitch"])};
    for (JsonElement const item : plane["paths"].get_array()) {
        JsonElement const path = item["PathResponse"];
        PathResponse const& response = parsed.paths.emplace_back(
            PathResponse{real(path["pitchpos"]), reals(path["current"]["array"]["elements"])});
        if (response.current.empty() || std::ssize(response.current) != parsed.samples()) {
            refuse("the paths of a plane are empty or differ in length");
        }
    }
    std::ranges::stable_sort(parsed.paths, {}, &PathResponse::pitch_position);
    return parsed;
}

FieldResponse parse_response(JsonElement root)
{
    JsonElement const response = root["FieldResponse"];
    FieldResponse parsed{.period = std::round(real(response["period"])), // one file has 99.999
                         .origin = real(response["origin"]),
                         .speed = real(response["speed"])};
    for (JsonElement const item : response["planes"].get_array()) {
        JsonElement const plane = item["PlaneResponse"];
        if (int const index = integer(plane["planeid"]); index >= 0 && index < plane_count) {
            parsed.planes[index] = parse_plane(plane);
        }
    }
    for (int plane = 0; plane < plane_count; ++plane) {
        if (parsed.planes[plane].paths.empty() || parsed.planes[plane].pitch <= 0) {
            refuse("it has no response for plane {}", plane_names[plane]);
        }
    }
    if (parsed.period <= 0 || parsed.speed <= 0) {
        refuse("its period and its speed must be positive");
    }
    return parsed;
}

} // namespace

int PlaneResponse::reach() const
{
    double const farthest = std::max(std::abs(paths.front().pitch_position), std::abs(paths.back().pitch_position));
    return static_cast<int>(farthest / pitch + 0.25);
}

FieldResponse read_field_response(std::filesystem::path const& path)
{
    return parse_json_file(path, "a field response file", parse_response);
}

} // namespace wirespeed
