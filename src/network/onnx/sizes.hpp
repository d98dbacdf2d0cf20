#pragma once

#include "network/onnx/attributes.hpp"

#include <optional>

namespace wirespeed::onnx_file {

/// One entry of a list that a file works out from its images' shapes, to tell Resize what to match.
struct Size {
    int value; ///< a constant or, if there is an `image`, its axis
    std::optional<int> image;
};

using Sizes = std::vector<Size>;

/// Whether `rearranged` knows this operator.
bool rearranges(std::string const& type);

/// The result of an operator that only picks from, joins or reshapes its `inputs`.
Sizes rearranged(std::string const& type, std::vector<Sizes> const& inputs, Attributes& attributes);

} // namespace wirespeed::onnx_file
