#pragma once

#include "network/graph.hpp"

#include <functional>
#include <optional>
#include <variant>
#include <vector>

namespace wirespeed {

/// A network as the few passes over memory that a back end makes. Pooling, enlarging, padding and joining are no
/// passes of their own but ways of reading, and normalisations, sums and activations are folded into the pass before
/// them.
struct Program {
    /// An image in memory, as [row][slice][channel].
    struct Tensor {
        int node;     ///< of the graph; it gives the size
        int channels; ///< with any padding, which nothing depends on
    };

    /// A tensor as a step sees it: resampled to the size of one node, then centred in that of another.
    struct Source {
        int tensor;
        Resampling resampling;
        int resampled_node;
        int placed_node;
    };

    /// output = activation(operation(sources, joined) + addend)
    struct Step {
        std::vector<Source> sources; ///< for an ImageNorm or a GlobalMean, one tensor as it is
        std::variant<layer::Convolution, layer::Affine, layer::ImageNorm, layer::GlobalMean> operation;
        std::optional<Source> addend;
        bool multiplies = false; ///< by the addend, in place of adding it; only after an Affine
        Activation activation;
        int output = 0;
    };

    std::vector<Tensor> tensors; ///< the first is the input
    std::vector<Step> steps;
    int logits = 0; ///< the tensor that the final sigmoid would take
    layer::DepthToSpace spread{1};

    bool is_plain(Source const& source) const;
};

/// What a convolution can read, besides one tensor as it is.
enum class Gathering {
    nothing,
    addend, ///< one that is enlarged by repeating pixels
    all,    ///< that, and its sources however they are resampled and joined
};

/// What a back end's convolutions can do.
struct LoweringOptions {
    int channel_multiple = 1;

    /// For a convolution of this shape, with this many sources of `in_channels` in all.
    std::function<Gathering(layer::Convolution const& shape, int in_channels, int sources)> gathers =
        [](auto const&...) { return Gathering::all; };
};

Program lower(Graph const& graph, LoweringOptions const& options);

} // namespace wirespeed
