#include "detector/cached.hpp"

#include "io/disk_cache.hpp"

#include <cereal/types/array.hpp>
#include <cereal/types/vector.hpp>
#include <fmt/format.h>

namespace wirespeed {

void serialize(auto& archive, PlanePoint& point)
{
    archive(point.z, point.y);
}

void serialize(auto& archive, Wire& wire)
{
    archive(wire.channel, wire.segment, wire.x, wire.tail, wire.head);
}

void serialize(auto& archive, AnodeWires& anode)
{
    archive(anode.ident, anode.faces);
}

void serialize(auto& archive, PathResponse& path)
{
    archive(path.pitch_position, path.current);
}

void serialize(auto& archive, PlaneResponse& plane)
{
    archive(plane.pitch, plane.paths);
}

void serialize(auto& archive, FieldResponse& field)
{
    archive(field.period, field.origin, field.speed, field.planes);
}

std::vector<AnodeWires> cached_wires(FileIdentity const& file)
{
    return cached_on_disk("wires-1", file.sha256, [&] { return read_wires(file.path); });
}

FieldResponse cached_field_response(FileIdentity const& file)
{
    return cached_on_disk("field-response-1", file.sha256, [&] { return read_field_response(file.path); });
}

FieldResponse cached_field_response(WireStack const& stack)
{
    std::string key = fmt::format("{} {} {} {} {} {}", stack.pitch, stack.wire_radius, stack.drift_field, stack.speed,
                                  stack.origin, stack.reach);
    for (WireStack::Grid const& grid : stack.grids) {
        key += fmt::format(" {} {}", grid.distance, grid.bias);
    }
    return cached_on_disk("computed-response-1", key, [&] { return compute_field_response(stack); });
}

} // namespace wirespeed
