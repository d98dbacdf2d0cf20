#pragma once

#include "network/onnx/attributes.hpp"

#include <optional>

/// Exporters leave arithmetic on shapes in a file, to work out paddings and sizes. We do it while the file is read.
namespace wirespeed::onnx_file {

/// An input that is left out has no value.
using Operands = std::vector<std::optional<Tensor>>;

/// The result of an operator on small tensors. It refuses one that shapes are not worked out with.
Tensor fold(std::string const& type, Operands const& inputs, Attributes& attributes);

} // namespace wirespeed::onnx_file
