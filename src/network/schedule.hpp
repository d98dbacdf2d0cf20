#pragma once

#include "network/bands.hpp"
#include "network/placement.hpp"
#include "network/program.hpp"

#include <optional>
#include <vector>

namespace wirespeed {

/// A Program laid out for one size of image, or for a band of its rows.
struct Schedule {
    struct Step {
        std::vector<PlacedSource> sources;
        Extent extent; ///< of the sources, as they are seen
        std::optional<PlacedSource> addend;
        bool multiplies = false;
        Activation activation;
        PlacedTensor output;
    };

    /// \param image  rows by slices; the input tensor is larger, with zeros after them, if the network needs that
    Schedule(Graph const& graph, Program const& program, Extent image);

    /// \param windows  as `windows_for` gives them for `wanted`
    Schedule(Program const& program, std::vector<Extent> const& whole, std::vector<RowSpan> const& windows,
             RowSpan wanted);

    /// For a network that ONNX Runtime runs: only the input, with `channels` to a pixel, and the logits.
    Schedule(Extent image, int channels);

    RowSpan rows;      ///< of the image, for which it gives the logits
    int first_row = 0; ///< of the image, which is row 0 of `input` and `logits`

    PlacedTensor input;
    std::vector<Step> steps; ///< one for each of the program's
    PlacedLogits logits;
    std::size_t arena_size = 0; ///< in elements
};

/// Schedules that give the image's logits between them: the fewest that each fit an arena of `most_elements` or, if
/// that cannot be done, those with the smallest arena.
std::vector<Schedule> schedule_in_bands(Graph const& graph, Program const& program, Extent image,
                                        std::size_t most_elements);

/// In elements.
std::size_t arena_size(std::vector<Schedule> const& bands);

} // namespace wirespeed
