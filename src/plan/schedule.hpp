#pragma once

#include "plan/placement.hpp"
#include "plan/program.hpp"

#include <optional>
#include <vector>

namespace wirespeed {

/// A Program laid out for one size of image.
struct Schedule {
    struct Step {
        std::vector<PlacedSource> sources;
        Extent extent; ///< of the sources, as they are seen
        std::optional<PlacedSource> addend;
        PlacedTensor output;
    };

    /// \param image  rows by slices; the input tensor is larger, with zeros after them, if the network needs that
    Schedule(Graph const& graph, Program const& program, Extent image);

    PlacedTensor input;
    std::vector<Step> steps; ///< one for each of the program's
    PlacedLogits logits;
    std::size_t arena_size = 0; ///< in elements
};

} // namespace wirespeed
