#pragma once

#include "network/graph.hpp"

#include <onnx/onnx_pb.h>

#include <filesystem>

namespace wirespeed::onnx_file {

/// The one input that is not a weight.
struct ImageInput {
    std::string name;
    int channels;
    Extent size; ///< 0 along an axis that is left open
};

/// Refuses, by name, any operator or attribute that docs/models.md does not list.
/// \param folder  where the file is, and so any external data
Graph import_graph(onnx::ModelProto const& model, ImageInput const& input, std::filesystem::path const& folder);

} // namespace wirespeed::onnx_file
