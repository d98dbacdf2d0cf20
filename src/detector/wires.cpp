#include "detector/wires.hpp"

#include "core/check.hpp"
#include "core/units.hpp"
#include "detector/json_file.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace wirespeed {
namespace {

double norm(PlanePoint vector)
{
    return std::sqrt(dot(vector, vector));
}

/// One of the store's flat lists, unwrapped, for lookups by position.
class List {
  public:
    List(JsonElement store, char const* key, char const* wrapper) : key_(key)
    {
        for (JsonElement const item : store[key].get_array()) {
            items_.push_back(item[wrapper]);
        }
    }

    std::vector<JsonElement> const& items() const { return items_; }

    JsonElement operator[](JsonElement reference) const
    {
        int const position = integer(reference);
        if (position < 0 || position >= std::ssize(items_)) {
            refuse("it refers to entry {} of \"{}\", which has {}", position, key_, items_.size());
        }
        return items_[position];
    }

  private:
    char const* key_;
    std::vector<JsonElement> items_;
};

std::vector<AnodeWires> parse_store(JsonElement root)
{
    JsonElement const store = root["Store"];
    List const points(store, "points", "Point");
    List const wires(store, "wires", "Wire");
    List const planes(store, "planes", "Plane");
    List const faces(store, "faces", "Face");
    List const anodes(store, "anodes", "Anode");

    auto const parse_plane = [&](JsonElement plane) {
        std::vector<Wire> parsed;
        for (JsonElement const reference : plane["wires"].get_array()) {
            JsonElement const wire = wires[reference];
            JsonElement const tail = points[wire["tail"]];
            JsonElement const head = points[wire["head"]];
            parsed.push_back({.channel = integer(wire["channel"]),
                              .segment = integer(wire["segment"]),
                              .x = (real(tail["x"]) + real(head["x"])) / 2,
                              .tail = {real(tail["z"]), real(tail["y"])},
                              .head = {real(head["z"]), real(head["y"])}});
        }
        return WirePlane(std::move(parsed));
    };

    std::vector<AnodeWires> result;
    for (JsonElement const anode : anodes.items()) {
        AnodeWires& parsed = result.emplace_back(AnodeWires{integer(anode["ident"])});
        for (JsonElement const reference : anode["faces"].get_array()) {
            simdjson::dom::array const listed = faces[reference]["planes"];
            if (listed.size() != plane_count) {
                refuse("a face of anode {} has {} planes, not three", parsed.ident, listed.size());
            }
            Face& face = parsed.faces.emplace_back();
            for (int plane = 0; plane < plane_count; ++plane) {
                face[plane] = parse_plane(planes[listed.at(plane)]);
            }
        }
    }
    return result;
}

} // namespace

double Wire::length() const
{
    return norm(head - tail);
}

WirePlane::WirePlane(std::vector<Wire> wires) : wires_(std::move(wires))
{
    if (size() < 2) {
        refuse("a plane has fewer than two wires");
    }
    Wire const sample = wires_[size() / 2];
    bool const along_z = std::abs(sample.head.y - sample.tail.y) < std::sin(units::degree) * sample.length();
    PlanePoint const across = along_z ? PlanePoint{0, 1} : PlanePoint{1, 0};
    PlanePoint const upwards = along_z ? PlanePoint{-1, 0} : PlanePoint{0, 1};

    auto const [least, most] = std::ranges::minmax(wires_, {}, [&](Wire const& w) { return dot(w.centre(), across); });
    PlanePoint const diagonal = most.centre() - least.centre();
    std::ranges::stable_sort(wires_, {}, [&](Wire const& wire) { return dot(wire.centre(), diagonal); });

    PlanePoint sum;
    double mean_x = 0;
    for (Wire const& wire : wires_) {
        PlanePoint const span = wire.head - wire.tail;
        sum = dot(span, upwards) < 0 ? sum - span : sum + span;
        mean_x += wire.x / size();
    }
    direction_ = (1 / norm(sum)) * sum;

    PlanePoint const step = (1.0 / (size() - 1)) * (wires_.back().centre() - wires_.front().centre());
    PlanePoint const step_across = step - dot(step, direction_) * direction_;
    pitch_ = norm(step_across);
    if (!std::isnormal(pitch_)) {
        refuse("the wires of a plane have no length or no spacing");
    }
    normal_ = (1 / pitch_) * step_across;

    int const middle = size() / 2;
    PlanePoint const anchor = wires_[middle].centre();
    for (int index = 0; index < size(); ++index) {
        Wire& wire = wires_[index];
        double const slide = (index - middle) * pitch_ - dot(wire.centre() - anchor, normal_);
        PlanePoint const centre = wire.centre() + slide * normal_;
        PlanePoint const half = (wire.length() / 2) * direction_;
        wire = {wire.channel, wire.segment, mean_x, centre - half, centre + half};
    }
    origin_ = wires_.front().centre();
}

WirePlane WirePlane::moved(double x, PlanePoint shift, int channels) const
{
    WirePlane copy = *this;
    copy.origin_ = origin_ + shift;
    for (Wire& wire : copy.wires_) {
        wire = {wire.channel + channels, wire.segment, wire.x + x, wire.tail + shift, wire.head + shift};
    }
    return copy;
}

bool AnodeWires::has_faces_side_by_side() const
{
    return std::ranges::all_of(faces, [&](Face const& face) {
        return std::abs(face.back().x() - faces.front().back().x()) < face.back().pitch() / 2;
    });
}

AnodeWires copy_anode(std::span<AnodeWires const> originals, AnodeCopy const& copy)
{
    auto const original = std::ranges::find(originals, copy.original, &AnodeWires::ident);
    if (original == originals.end()) {
        refuse("it has no anode {} to copy", copy.original);
    }
    int lowest = std::numeric_limits<int>::max();
    for (Face const& face : original->faces) {
        for (WirePlane const& plane : face) {
            lowest = std::min(lowest, std::ranges::min(plane.wires(), {}, &Wire::channel).channel);
        }
    }
    AnodeWires result{copy.ident, original->faces};
    for (Face& face : result.faces) {
        for (WirePlane& plane : face) {
            plane = plane.moved(copy.shift_x, copy.shift, copy.first_channel - lowest);
        }
    }
    return result;
}

std::vector<AnodeWires> read_wires(std::filesystem::path const& path)
{
    return parse_json_file(path, "a wires file", parse_store);
}

} // namespace wirespeed
