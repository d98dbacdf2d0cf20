#include "sim/drift.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"

#include <algorithm>
#include <cmath>

namespace wirespeed::sim {

namespace {

Volume::Area area_of(Anode const& anode, int face)
{
    Volume::Area area{face, {-HUGE_VAL, -HUGE_VAL}, {HUGE_VAL, HUGE_VAL}};
    for (WirePlane const& plane : anode.wires.faces[face]) {
        for (auto const axis : {&PlanePoint::z, &PlanePoint::y}) {
            std::vector<double> ends;
            for (Wire const& wire : plane.wires()) {
                ends.insert(ends.end(), {wire.tail.*axis, wire.head.*axis});
            }
            area.low.*axis = std::max(area.low.*axis, std::ranges::min(ends));
            area.high.*axis = std::min(area.high.*axis, std::ranges::max(ends));
        }
    }
    return area;
}

} // namespace

Volume::Volume(Anode const& anode, DriftVolume const& bounds_in)
    : bounds(bounds_in), low{HUGE_VAL, HUGE_VAL}, high{-HUGE_VAL, -HUGE_VAL}
{
    if (bounds.face && *bounds.face >= std::ssize(anode.wires.faces)) {
        refuse("a volume names face {} of anode {}, which has no such face", *bounds.face, bounds.anode);
    }
    if (!bounds.face && !anode.wires.has_faces_side_by_side()) {
        refuse("a volume of anode {} must name its face, since the two are back to back", bounds.anode);
    }
    for (int face = 0; face < std::ssize(anode.wires.faces); ++face) {
        if (face == bounds.face.value_or(face)) {
            Area const& area = areas.emplace_back(area_of(anode, face));
            low = {std::min(low.z, area.low.z), std::min(low.y, area.low.y)};
            high = {std::max(high.z, area.high.z), std::max(high.y, area.high.y)};
        }
    }
}

int Volume::face_at(PlanePoint point) const
{
    auto const distance = [&](Area const& area) {
        return std::max({area.low.z - point.z, point.z - area.high.z, area.low.y - point.y, point.y - area.high.y});
    };
    return std::ranges::min(areas, {}, distance).face;
}

bool Volume::contains(double x, PlanePoint point) const
{
    return depth(x) >= depth(bounds.cut_x) && depth(x) <= depth(bounds.cathode_x) && point.z >= low.z &&
           point.z <= high.z && point.y >= low.y && point.y <= high.y;
}

double Volume::depth(double x) const
{
    return bounds.cathode_x > bounds.response_x ? x - bounds.response_x : bounds.response_x - x;
}

std::vector<Cloud> drift(std::span<Depo const> depos, std::span<Volume const> volumes, SimulationSettings const& argon)
{
    std::vector<Cloud> clouds;
    for (Depo const& depo : depos) {
        PlanePoint const centre{depo.z, depo.y};
        auto const volume = std::ranges::find_if(volumes, [&](Volume const& v) { return v.contains(depo.x, centre); });
        if (volume == volumes.end() || depo.electrons <= 0) {
            continue;
        }
        // One that starts inside the response plane is moved back to it in time, and is otherwise unchanged.
        double const delay = volume->depth(depo.x) / argon.drift_speed;
        double const duration = std::max(delay, 0.0);
        clouds.push_back(
            {.face = volume->face_at(centre),
             .time = depo.time + delay,
             .electrons = depo.electrons * std::exp(-duration / argon.lifetime),
             .centre = centre,
             .longitudinal_sigma =
                 std::sqrt(square(depo.longitudinal_sigma) + 2 * argon.longitudinal_diffusion * duration),
             .transverse_sigma = std::sqrt(square(depo.transverse_sigma) + 2 * argon.transverse_diffusion * duration)});
    }
    return clouds;
}

} // namespace wirespeed::sim
