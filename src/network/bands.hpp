#pragma once

#include "network/graph.hpp"

#include <optional>
#include <vector>

namespace wirespeed {

/// Consecutive rows of an image.
struct RowSpan {
    int first = 0;
    int end = 0; ///< one past the last

    int size() const { return end - first; }
    bool operator==(RowSpan const&) const = default;
};

/// The rows of each node to compute, so that the `wanted` rows of the result are what the whole image would give.
/// Rows near a window's edge come out wrong, but nothing that is wanted reads them. There are no such windows if a
/// layer looks at the whole image, or if the layers' grids do not line up.
/// \param extents  of each node, for the whole image
std::optional<std::vector<RowSpan>> windows_for(Graph const& graph, std::vector<Extent> const& extents, RowSpan wanted);

} // namespace wirespeed
