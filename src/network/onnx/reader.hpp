#pragma once

#include "network/graph.hpp"

#include <filesystem>
#include <optional>
#include <string>

namespace wirespeed::onnx_file {

struct Content {
    Graph graph;
    std::optional<std::string> conventions; ///< its metadata under the key "wirespeed"
};

/// Refuses, by name, any operator or attribute that docs/models.md does not list. Errors leave out the path.
Content read(std::filesystem::path const& path);

} // namespace wirespeed::onnx_file
