#pragma once

#include "core/grid.hpp"
#include "io/data_file.hpp"
#include "network/graph.hpp"

#include <filesystem>
#include <string>
#include <vector>

namespace wirespeed {

/// One channel of a network's input image, whose pixels are rows by slices.
struct NetworkInput {
    std::string stage;         ///< a filter's name, or a mask's: "tight", "mp2" or "mp3"
    Rebin rebin = Rebin::mean; ///< for a filter
    float scale = 1;

    bool is_mask() const { return stage == "tight" || stage == "mp2" || stage == "mp3"; }
    bool operator==(NetworkInput const&) const = default;
};

/// An ROI network, with what it expects to be fed.
struct Model {
    Graph graph; ///< for images of [row][slice], whichever way round its file has them
    std::vector<NetworkInput> inputs;
    double cut = 0.5; ///< a slice is in an ROI if its probability is above this
    FileIdentity file;
    std::string conventions; ///< as JSON, if they were stated
};

/// Reads an ONNX or a TorchScript file. Its conventions come from a file of its name plus ".json", or else from its
/// metadata, or else are SPNG's; docs/models.md has the format. Every error names the file.
Model read_model(std::filesystem::path const& path);

} // namespace wirespeed
