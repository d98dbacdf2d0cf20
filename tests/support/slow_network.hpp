#pragma once

#include "core/matrix.hpp"
#include "network/graph.hpp"

#include <vector>

namespace wirespeed::test {

/// One matrix for each channel.
using Planes = std::vector<Matrix<double>>;

/// Evaluates a graph node by node, straight from each layer's definition.
Matrix<double> evaluate_slowly(Graph const& graph, Planes const& input);

} // namespace wirespeed::test
