#include "detector/channels.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

namespace wirespeed {
namespace {

using Groups = std::vector<std::vector<int>>;

Groups listed_groups(Detector const& detector, int ident, Groups const& lists)
{
    Groups groups;
    for (std::vector<int> const& channels : lists) {
        std::vector<int> rows;
        for (int const channel : channels) {
            if (detector.ident_of(channel) == ident) {
                rows.push_back(detector.locate(channel).row);
            }
        }
        std::size_t const parts = divide_up(rows.size(), BoardLayout::most_channels);
        for (std::size_t part = 0; part < parts; ++part) {
            groups.emplace_back(rows.data() + part * rows.size() / parts,
                                rows.data() + (part + 1) * rows.size() / parts);
        }
    }
    return groups;
}

/// The channels of each plane in each stream, or in each front-end board, from which two streams come.
Groups mapped_channels(Detector const& detector)
{
    Description const& description = detector.description();
    std::shared_ptr<raw::ChannelMap const> const map = channel_map_of(description);
    std::map<std::pair<int, raw::StreamId>, std::vector<int>> boards;
    for (auto const& [stream, places] : map->streams) {
        raw::StreamId source = stream;
        source.quarter /= description.groups_by_stream ? 1 : 2;
        for (int const channel : places) {
            if (channel >= 0) {
                boards[{detector.locate(channel).plane, source}].push_back(channel);
            }
        }
    }
    // In so few neighbours, nearly any track would pass for shared noise.
    std::erase_if(boards, [](auto const& board) { return board.second.size() <= 4; });
    Groups lists;
    for (auto& [key, channels] : boards) {
        std::ranges::sort(lists.emplace_back(std::move(channels)));
    }
    std::ranges::sort(lists);
    return lists;
}

} // namespace

std::vector<std::vector<int>> noise_groups(Detector const& detector, int anode_ident)
{
    Description const& description = detector.description();
    auto const& boards = description.anode(anode_ident).boards;
    if (!description.groups.empty()) {
        return listed_groups(detector, anode_ident, description.groups);
    }
    if (description.groups_by_stream || (!boards && !description.channel_map.empty())) {
        return listed_groups(detector, anode_ident, mapped_channels(detector));
    }
    Groups groups;
    for (int plane = 0; PlaneRows const& rows : detector.anode(anode_ident).planes) {
        for (std::vector<int>& board : rows_by_board(rows, boards ? (*boards)[plane] : BoardLayout{48, 0})) {
            std::ranges::for_each(board, [&](int& row) { row += rows.first_row; });
            groups.push_back(std::move(board));
        }
        ++plane;
    }
    return groups;
}

std::vector<double> expected_noise(Detector const& detector, int anode_ident)
{
    Description const& description = detector.description();
    Electronics const& electronics = description.anode(anode_ident).electronics;
    Anode const& anode = detector.anode(anode_ident);
    std::vector<double> counts;
    for (int plane = 0; plane < plane_count && electronics.noise; ++plane) {
        std::vector<double> const lengths = anode.conductor_lengths(plane);
        double const longest = std::ranges::max(lengths);
        for (std::size_t row = 0; row < lengths.size(); ++row) {
            auto const own = description.calibration.find(anode.planes[plane].channels[row]);
            counts.push_back(electronics.noise->electrons[plane] * electronics.counts_per_electron() *
                             std::lerp(electronics.noise->share_without_wire, 1.0, lengths[row] / longest) *
                             (own != description.calibration.end() ? own->second.gain : 1));
        }
    }
    return counts;
}

} // namespace wirespeed
