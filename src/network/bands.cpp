#include "network/bands.hpp"

#include "core/arithmetic.hpp"
#include "core/overloaded.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace wirespeed {
namespace {

/// For each node, the input's rows for each of its own.
std::vector<double> row_steps(Graph const& graph)
{
    std::vector<double> steps = {1};
    for (Node const& node : std::span(graph.nodes()).subspan(1)) {
        double const given = steps[node.inputs.back()];
        auto const resampled = [&](layer::Resample const& resample) {
            return resample.kind == Resampling::max_pool ? 2 * given : given / (node.inputs.size() == 2 ? 1 : 2);
        };
        steps.push_back(std::visit(Overloaded{[&](layer::Convolution const& c) { return given * c.stride.height; },
                                              [&](layer::DepthToSpace const& d) { return given / d.block; }, resampled,
                                              [&](auto const&) { return given; }},
                                   node.layer));
    }
    return steps;
}

/// The rows of its source that a layer reads to make `rows`. They may lie beyond the image.
RowSpan rows_read(Layer const& layer, RowSpan rows, int source_height, int height)
{
    auto const convolved = [&](layer::Convolution const& c) {
        return RowSpan{rows.first * c.stride.height - c.padding.height,
                       (rows.end - 1) * c.stride.height - c.padding.height + c.kernel.height};
    };
    auto const resampled = [&](layer::Resample const& resample) {
        if (resample.kind == Resampling::max_pool) {
            return RowSpan{2 * rows.first, 2 * rows.end};
        }
        int const slack = divide_up(source_height, height); // covers every way of aligning the two grids
        return RowSpan{rows.first * source_height / height - slack,
                       divide_up(rows.end * source_height, height) + slack};
    };
    auto const padded = [&](layer::PadToMatch const&) {
        int const shift = (height - source_height) >> 1;
        return RowSpan{rows.first - shift, rows.end - shift};
    };
    auto const spread = [&](layer::DepthToSpace const& d) {
        return RowSpan{rows.first / d.block, divide_up(rows.end, d.block)};
    };
    return std::visit(Overloaded{convolved, resampled, padded, spread, [&](auto const&) { return rows; }}, layer);
}

std::vector<RowSpan> needed_rows(Graph const& graph, std::vector<Extent> const& extents, RowSpan wanted)
{
    std::vector<RowSpan> needed(extents.size());
    needed.back() = wanted;
    for (std::size_t node = needed.size() - 1; node > 0; --node) {
        for (int const source : needed[node].size() > 0 ? graph.nodes()[node].sources() : std::vector<int>()) {
            int const height = extents[source].height;
            RowSpan const read = rows_read(graph.nodes()[node].layer, needed[node], height, extents[node].height);
            RowSpan const before = needed[source].size() > 0 ? needed[source] : read;
            needed[source] = {std::max(std::min(before.first, read.first), 0),
                              std::min(std::max(before.end, read.end), height)};
        }
    }
    return needed;
}

/// Whether each layer but the resampling ones can treat its windows as if they were whole images.
bool line_up(Graph const& graph, std::vector<Extent> extents, std::vector<RowSpan> const& windows)
{
    for (std::size_t index = 0; index < windows.size(); ++index) {
        Node const& node = graph.nodes()[index];
        extents[index].height = windows[index].size();
        bool const adapts = index == 0 || std::holds_alternative<layer::Resample>(node.layer);
        bool const sources_agree = std::ranges::all_of(
            node.sources(), [&](int source) { return windows[source] == windows[node.inputs.front()]; });
        if (windows[index].size() <= 0 || !sources_agree ||
            (!adapts && result_extent(node, extents) != extents[index])) {
            return false;
        }
    }
    return true;
}

} // namespace

std::optional<std::vector<RowSpan>> windows_for(Graph const& graph, std::vector<Extent> const& extents, RowSpan wanted)
{
    if (graph.sees_whole_image()) {
        return std::nullopt;
    }
    std::vector<double> const steps = row_steps(graph);
    std::vector<RowSpan> const needed = needed_rows(graph, extents, wanted);
    RowSpan band = wanted; // in rows of the input
    int grid = 1;
    for (std::size_t node = 0; node < steps.size(); ++node) {
        grid = std::lcm(grid, static_cast<int>(std::ceil(steps[node])));
        if (needed[node].size() > 0) {
            band = {std::min(band.first, static_cast<int>(needed[node].first * steps[node])),
                    std::max(band.end, static_cast<int>(std::ceil(needed[node].end * steps[node])))};
        }
    }
    band = {band.first / grid * grid, round_up(band.end, grid)};

    bool reaches_end = false;
    for (std::size_t node = 0; node < steps.size(); ++node) {
        reaches_end = reaches_end || band.end / steps[node] >= extents[node].height;
    }
    std::vector<RowSpan> windows(steps.size());
    for (std::size_t node = 0; node < steps.size(); ++node) {
        windows[node] = {static_cast<int>(band.first / steps[node]),
                         reaches_end ? extents[node].height : static_cast<int>(band.end / steps[node])};
    }
    bool const works = steps.back() == 1 && line_up(graph, extents, windows);
    return works ? std::optional(windows) : std::nullopt;
}

} // namespace wirespeed
