#pragma once

#include "network/graph.hpp"

#include <filesystem>

namespace wirespeed::torchscript {

/// Reads a traced, scripted or frozen module. Errors give the cause without the path.
Graph read_graph(std::filesystem::path const& path, int input_channels);

} // namespace wirespeed::torchscript
