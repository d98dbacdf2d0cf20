#pragma once

#include "network/onnx/translation.hpp"

namespace wirespeed::onnx_file {

/// Adds the layers for the node in hand, which makes an image from images. Returns the last.
int add_operator(Translation& node, Attributes& attributes);

} // namespace wirespeed::onnx_file
