#pragma once

#include <cstddef>

namespace wirespeed {

/// A size, a step or an offset along the two axes of an image.
struct Extent {
    int height = 0;
    int width = 0;

    constexpr std::size_t area() const { return static_cast<std::size_t>(height) * width; }
    constexpr Extent swapped() const { return {width, height}; }

    bool operator==(Extent const&) const = default;
};

/// How a layer reads an image at another resolution.
enum class Resampling {
    none,
    max_pool,         ///< over 2 x 2 pixels; an odd last line is dropped
    nearest,          ///< pixel i of m reads pixel floor(i * n / m) of n
    bilinear,         ///< pixel centres are aligned
    bilinear_corners, ///< the first and the last pixels are aligned
};

} // namespace wirespeed
