#pragma once

#include "io/archive.hpp"
#include "network/graph.hpp"

#include <filesystem>
#include <map>

namespace wirespeed::torchscript {

/// The files in a model's zip, by their names below its one top folder.
using Members = std::map<std::string, Member>;

Members list_members(std::filesystem::path const& path);

/// Reads a traced, scripted or frozen module. Errors give the cause without the path.
Graph read_graph(Members const& members, int input_channels);

} // namespace wirespeed::torchscript
