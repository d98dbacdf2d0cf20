#include "detector/rows.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

namespace wirespeed {
namespace {

std::vector<std::int32_t> first_segments(WirePlane const& plane)
{
    std::vector<std::int32_t> channels;
    for (Wire const& wire : plane.wires()) {
        if (wire.segment == 0) {
            channels.push_back(wire.channel);
        }
    }
    return channels;
}

/// The channels of all faces, in their order across the plane.
std::vector<std::int32_t> joined_strips(AnodeWires const& anode, int plane)
{
    std::multimap<double, std::int32_t> by_position;
    for (Face const& face : anode.faces) {
        for (Wire const& wire : face[plane].wires()) {
            if (wire.segment == 0) {
                by_position.emplace(anode.faces.front()[plane].coordinate(wire.centre()), wire.channel);
            }
        }
    }
    std::vector<std::int32_t> channels;
    for (auto const& [position, channel] : by_position) {
        channels.push_back(channel);
    }
    if (!channels.empty() && channels.front() > channels.back()) {
        std::ranges::reverse(channels);
    }
    return channels;
}

PlaneRows group_channels(AnodeWires const& anode, int plane)
{
    PlaneRows result;
    bool const continues = anode.faces.size() > 1 && std::ranges::any_of(anode.faces, [&](Face const& face) {
                               return std::ranges::any_of(face[plane].wires(), &Wire::segment);
                           });
    if (continues && anode.has_faces_side_by_side()) {
        result.channels = joined_strips(anode, plane);
        result.groups = {{0, result.rows(), false}};
        return result;
    }
    if (continues && anode.faces.size() == 2) {
        result.channels = first_segments(anode.faces[1][plane]);
        std::ranges::reverse(result.channels);
        std::ranges::copy(first_segments(anode.faces[0][plane]), std::back_inserter(result.channels));
        result.groups = {{0, result.rows(), true}};
        return result;
    }
    for (Face const& face : anode.faces) {
        std::vector<std::int32_t> const channels = first_segments(face[plane]);
        result.groups.push_back({result.rows(), static_cast<int>(channels.size()), false});
        std::ranges::copy(channels, std::back_inserter(result.channels));
    }
    return result;
}

PlaneRows arrange_plane(AnodeWires const& anode, int plane)
{
    PlaneRows result = group_channels(anode, plane);
    std::unordered_map<int, int> row_of_channel;
    for (int row = 0; row < result.rows(); ++row) {
        if (!row_of_channel.emplace(result.channels[row], row).second) {
            refuse("channel {} starts two conductors", result.channels[row]);
        }
    }
    for (Face const& face : anode.faces) {
        std::vector<int>& rows = result.row_of_wire.emplace_back();
        for (Wire const& wire : face[plane].wires()) {
            auto const found = row_of_channel.find(wire.channel);
            if (found == row_of_channel.end()) {
                refuse("channel {} has no wire of segment 0", wire.channel);
            }
            int const step = rows.empty() ? 1 : std::abs(found->second - rows.back());
            if (step != 1 && step != result.rows() - 1) {
                refuse("the wires of channels {} and {} are neighbours, but their conductors are not; "
                       "such wrapping is not supported",
                       result.channels[rows.back()], wire.channel);
            }
            rows.push_back(found->second);
        }
    }
    return result;
}

} // namespace

PerPlane<PlaneRows> arrange_rows(AnodeWires const& anode)
{
    if (anode.faces.empty()) {
        refuse("anode {} has no faces", anode.ident);
    }
    PerPlane<PlaneRows> planes;
    int first_row = 0;
    for (int plane = 0; plane < plane_count; ++plane) {
        planes[plane] = in_context(fmt::format("anode {}, plane {}", anode.ident, plane_names[plane]),
                                   [&] { return arrange_plane(anode, plane); });
        planes[plane].first_row = first_row;
        first_row += planes[plane].rows();
    }
    return planes;
}

std::vector<std::vector<int>> rows_by_board(PlaneRows const& plane, BoardLayout layout)
{
    std::vector<int> rows(plane.rows());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::sort(rows, {}, [&](int row) { return plane.channels[row]; });
    std::ranges::rotate(rows, rows.begin() + layout.offset % plane.rows());
    std::vector<std::vector<int>> boards(divide_up(plane.rows(), layout.channels));
    for (int index = 0; index < plane.rows(); ++index) {
        boards[index / layout.channels].push_back(rows[index]);
    }
    return boards;
}

} // namespace wirespeed
