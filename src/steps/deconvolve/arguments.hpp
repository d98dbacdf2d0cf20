#pragma once

#include "runtime/gpu/kernels/fft_arguments.hpp"

namespace wirespeed::gpu {

struct TransformPass {
    PlacedFft fft;
    Pitched source;
    Pitched spectra;
};

DECLARE_KERNEL(transform_rows, TransformPass);
/// For a library's transform, which gives all frequencies.
DECLARE_KERNEL(keep_bins, TransformPass);

/// The frequencies that one block transforms across the rows. They fill a sector of a card's cache.
enum { block_bins = 4 };

struct ResponsePass {
    PlacedFft fft;
    Pitched spectrum; ///< of a group's padded rows
    Pitched factors;  ///< in the other buffer; even in the row frequency, so it has half the rows
};

DECLARE_KERNEL(deconvolve_bins, ResponsePass);
/// Between a library's transforms.
DECLARE_KERNEL(divide_by_response, ResponsePass);

} // namespace wirespeed::gpu
