#pragma once

#include "network/graph.hpp"
#include "network/onnx/runtime.hpp"

#include <filesystem>
#include <optional>
#include <set>
#include <string>

namespace wirespeed::onnx_file {

struct Content {
    Graph graph;          ///< only the input, if there is an `obstacle`
    std::string obstacle; ///< why our own executor cannot run it; or empty
    OnnxRuntime::Signature signature;
    std::set<std::filesystem::path> weight_files; ///< from the model's folder
    std::optional<std::string> conventions;       ///< its metadata under the key "wirespeed"
};

/// Errors leave out the path.
Content read(std::filesystem::path const& path);

} // namespace wirespeed::onnx_file
