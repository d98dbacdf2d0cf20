#pragma once

#include "runtime/gpu/narrow_tile.hpp"
#include "steps/infer/arguments.hpp"

/// The way into a network and out of it, each merged with a layer on tensor cores. These kernels are for the shapes of
/// the shipped network's first and last layers, which would otherwise spend their time on the largest tensors.
namespace wirespeed::gpu {

struct StemPass {
    FeaturePass features;
    NarrowPass layer;

    static constexpr int octets = 2; ///< these three are as `NarrowTile::is` takes them
    static constexpr int lines = 4;
    static constexpr int stride = 2;
    static constexpr Extent input = {18, 66}; ///< of a tile
    static constexpr int padding = 1;
    static constexpr int images = 3; ///< the first features are slices, and no others are
};

DECLARE_KERNEL(convolve_features, StemPass);

struct HeadPass {
    NarrowPass layer;
    LogitPass logits;
    int stores_logits;

    static constexpr int octets = 1;
    static constexpr int lines = 3;
    static constexpr int stride = 1;
    static constexpr int block = 2; ///< as LogitPass has it, so that a warp's 16 pixels give whole words
};

DECLARE_KERNEL(convolve_and_cut, HeadPass);

} // namespace wirespeed::gpu
