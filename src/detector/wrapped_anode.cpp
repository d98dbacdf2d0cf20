#include "detector/wrapped_anode.hpp"

#include "core/check.hpp"

#include <algorithm>
#include <cmath>

namespace wirespeed {
namespace {

/// The ends of wire `index`, with the face's own coordinate in place of z.
std::pair<PlanePoint, PlanePoint> ends(WrappedAnode::Plane const& plane, double bottom, int index)
{
    double const slope = std::abs(std::tan(plane.angle));
    double const start = plane.first + index * plane.pitch / std::cos(plane.angle);
    double near = 0; // heights travelled from the start
    double far = plane.top - bottom;
    if (slope > 0) {
        near = std::max(near, (start - plane.half_width) / slope);
        far = std::min(far, (start + plane.half_width) / slope);
    }
    if (far <= near) {
        refuse("wire {} of a plane misses the frame", index);
    }
    auto const at = [&](double height) {
        return PlanePoint{start - height * slope, plane.angle > 0 ? plane.top - height : bottom + height};
    };
    return {at(near), at(far)};
}

WirePlane wind_plane(WrappedAnode const& anode, int face, int plane)
{
    WrappedAnode::Plane const& layout = anode.planes[plane];
    int const ring = 2 * anode.conductors_per_face;
    double const side = face == 0 ? 1 : -1;
    std::vector<Wire> wires;
    for (int index = 0; index < layout.wires; ++index) {
        Wire wire{.channel = anode.first_channel + plane * ring, .x = anode.centre_x + side * layout.distance};
        if (plane == 2) {
            wire.channel += face == 0 ? layout.wires + index : layout.wires - 1 - index;
        } else {
            int const from_top = layout.angle > 0 ? index : layout.wires - 1 - index;
            wire.channel += (from_top + anode.conductors_per_face * (1 - face)) % ring;
            wire.segment = from_top / anode.conductors_per_face;
        }
        auto const [tail, head] = ends(layout, anode.bottom, index);
        wire.tail = {anode.centre_z + side * tail.z, tail.y};
        wire.head = {anode.centre_z + side * head.z, head.y};
        wires.push_back(wire);
    }
    return WirePlane(std::move(wires));
}

} // namespace

AnodeWires wind(WrappedAnode const& anode)
{
    AnodeWires result{anode.ident};
    for (int face = 0; face < 2; ++face) {
        result.faces.push_back({wind_plane(anode, face, 0), wind_plane(anode, face, 1), wind_plane(anode, face, 2)});
    }
    return result;
}

} // namespace wirespeed
