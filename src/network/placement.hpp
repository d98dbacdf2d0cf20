#pragma once

#include "network/extent.hpp"

#include <algorithm>
#include <cstddef>

/// Where a network's tensors lie. Plain values, which kernels take as arguments.
namespace wirespeed {

/// A [row][slice][channel] array in the network's arena.
struct PlacedTensor {
    std::size_t offset = 0; ///< in elements
    Extent extent;
    int channels = 0;

    constexpr std::size_t at(int y, int x) const
    {
        return offset + (static_cast<std::size_t>(y) * extent.width + x) * channels;
    }

    bool operator==(PlacedTensor const&) const = default;
};

/// A tensor as a step sees it. Pixel (y, x) is pixel (y, x) - `shift` of the resampled tensor, or zero outside it.
struct PlacedSource {
    PlacedTensor tensor;
    Resampling resampling = Resampling::none;
    Extent resampled;
    Extent shift;

    /// `tensor` may hold only a band of rows, but is resampled in the coordinates of the whole image.
    Extent whole;
    int first_row = 0;

    float row_shrinkage() const { return static_cast<float>(whole.height) / static_cast<float>(resampled.height); }
    float column_shrinkage() const { return static_cast<float>(whole.width) / static_cast<float>(resampled.width); }

    /// Where a pixel of the whole image lies. A row outside the band becomes the nearest one in it.
    constexpr std::size_t at(int y, int x) const
    {
        return tensor.at(std::clamp(y - first_row, 0, tensor.extent.height - 1), x);
    }
};

/// The network's result, in which one pixel may hold a square block of logits.
struct PlacedLogits {
    PlacedTensor tensor;
    int block = 1;
    Extent channel_steps; ///< from one logit of a block to the next

    constexpr std::size_t at(int row, int slice) const
    {
        return tensor.at(row / block, slice / block) +
               static_cast<std::size_t>(row % block * channel_steps.height + slice % block * channel_steps.width);
    }
};

} // namespace wirespeed
