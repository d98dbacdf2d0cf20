#pragma once

#include "network/extent.hpp"

#include <filesystem>
#include <memory>
#include <string>

namespace wirespeed {

/// A network that ONNX Runtime runs, on the CPU, since our own executor cannot. Thread-safe.
class OnnxRuntime {
  public:
    struct Signature {
        std::string input;
        std::string output;
        int channels;
        Extent size;               ///< as the file has its axes; 0 along one that is left open
        bool slices_first = false; ///< its images are [slice][row]
    };

    /// Loads the library too. It refuses a network that gives no image of probabilities.
    OnnxRuntime(std::filesystem::path const& model, Signature signature, int threads);
    ~OnnxRuntime();

    /// With its version.
    static std::string name();

    /// The network gets the image with as few zeros after it as it takes. One of a fixed size gets overlapping tiles.
    /// \param pixels  [row][slice][channel], with `pitch` floats to a pixel
    /// \param logits  [row][slice]
    void run(float const* pixels, int pitch, Extent image, float* logits) const;

  private:
    class Runner;
    std::unique_ptr<Runner> runner_;
};

} // namespace wirespeed
