#pragma once

#include "core/buffer.hpp"
#include "network/graph.hpp"

#include <memory>

namespace wirespeed::cpu {

/// A convolution of one fixed tile, small enough for a core's cache, by oneDNN on the calling thread. Threads share
/// an image tile by tile, so oneDNN starts none of its own, and no sum depends on how many there are.
class TileConvolution {
  public:
    explicit TileConvolution(layer::Convolution const& convolution);
    TileConvolution(TileConvolution&&) noexcept;
    TileConvolution& operator=(TileConvolution&&) noexcept;
    ~TileConvolution();

    /// With the border that the kernel reaches into.
    Extent input_tile() const { return input_tile_; }
    Extent output_tile() const { return output_tile_; }

    /// Both tiles are [row][column][channel]. Thread-safe, given separate `scratch`.
    void run(float const* input, float* output, Buffer& scratch) const;

  private:
    struct Primitive;

    Extent output_tile_;
    Extent input_tile_;
    std::unique_ptr<Primitive> primitive_;
};

} // namespace wirespeed::cpu
