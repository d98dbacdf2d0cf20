#pragma once

#include "core/grid.hpp"
#include "io/data_file.hpp"
#include "network/graph.hpp"
#include "network/onnx/runtime.hpp"

#include <filesystem>
#include <limits>
#include <map>
#include <string>
#include <vector>

namespace wirespeed {

/// One channel of a network's input image, whose pixels are rows by slices.
struct NetworkInput {
    std::string stage;         ///< a filter's name, or a mask's: "tight", "mp2", "mp3" or "masked"
    Rebin rebin = Rebin::mean; ///< for a filter
    float scale = 1;
    bool is_relative = false; ///< to the plane's noise, and compressed
    bool is_noise = false;    ///< each row's noise after the filter, in place of its slices

    bool is_mask() const { return stage == "tight" || stage == "mp2" || stage == "mp3" || stage == "masked"; }
    bool operator==(NetworkInput const&) const = default;
};

/// What the chain must give a network, and may take from it.
struct NetworkUse {
    std::vector<NetworkInput> inputs;
    /// Electrons per tick. A plane's noise counts as no less than the first, and is beyond its training above the
    /// second.
    float least_noise = 1;
    float most_noise = std::numeric_limits<float>::infinity();
    /// The weights of the second, small network of the step "refine"; empty if there is none.
    std::vector<float> refinement;
    float most_correction = 0; ///< by that, in units of the plane's noise
};

/// An ROI network, with what it expects to be fed.
struct Model {
    Graph graph; ///< for images of [row][slice], whichever way round its file has them
    NetworkUse use;
    double cut = 0.5; ///< a slice is in an ROI if its probability is above this
    FileIdentity file;
    std::string conventions;                          ///< as JSON, if they were stated
    std::map<std::string, FileIdentity> weight_files; ///< beside it, by the names that it has for them
    /// If it is not null, it runs the network, and `graph` has only the input.
    std::shared_ptr<OnnxRuntime const> runtime;
};

/// Reads an ONNX or a TorchScript file. Its conventions come from a file of its name plus ".json", or else from its
/// metadata, or else are SPNG's; docs/models.md has the format. Every error names the file.
/// \param threads  for ONNX Runtime, if that is needed
Model read_model(std::filesystem::path const& path, int threads = 1);

} // namespace wirespeed
