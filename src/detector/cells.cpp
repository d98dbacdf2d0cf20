#include "detector/cells.hpp"

#include "core/check.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace wirespeed {

std::vector<Cell> find_cells(AnodeWires const& anode, PerPlane<PlaneRows> const& rows, double offset)
{
    if (std::ranges::max(rows, {}, &PlaneRows::rows).rows() > std::numeric_limits<Cell::value_type>::max()) {
        refuse("anode {} has a plane of more than 65535 channels", anode.ident);
    }
    std::vector<Cell> cells;
    for (std::size_t face = 0; face < anode.faces.size(); ++face) {
        auto const& [u_plane, v_plane, w_plane] = anode.faces[face];
        auto const row = [&](int plane, int wire) {
            return static_cast<std::uint16_t>(rows[plane].row_of_wire[face][wire]);
        };
        double const v_per_mm = dot(u_plane.direction(), v_plane.normal()) / v_plane.pitch(); // along a U wire
        if (std::abs(v_per_mm) < 1e-6) {
            refuse("the U and V wires of anode {} are parallel", anode.ident);
        }
        for (int u = 0; u < u_plane.size(); ++u) {
            Wire const& wire = u_plane.wires()[u];
            auto const [low, high] = std::minmax({v_plane.coordinate(wire.tail), v_plane.coordinate(wire.head)});
            PlanePoint const start = wire.centre() - offset * u_plane.pitch() * u_plane.normal();
            int const end = std::min(static_cast<int>(std::ceil(high + offset)), v_plane.size());
            for (int v = std::max(static_cast<int>(std::ceil(low + offset)), 0); v < end; ++v) {
                double const along = (v - offset - v_plane.coordinate(start)) / v_per_mm;
                double const w = std::round(w_plane.coordinate(start + along * u_plane.direction()) + offset);
                cells.push_back({row(0, u), row(1, v), row(2, std::clamp(static_cast<int>(w), 0, w_plane.size() - 1))});
            }
        }
    }
    return cells;
}

} // namespace wirespeed
