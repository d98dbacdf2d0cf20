#pragma once

#include "runtime/gpu/kernels/layer_arguments.hpp"

/// What the host gives the kernels that only OpenCL has. It is read as C++ and as OpenCL C.
namespace wirespeed::gpu {

/// Moves a batch of transforms between its own place and the dense complex rows that VkFFT works on.
struct Repacking {
    Offset batch;
    Offset dense;
    int stride; ///< these two are the batch's FftShape::Layout
    int distance;
    int length;
    int count;
    int conjugates; ///< an inverse transform is a forward one between two conjugations
};

DECLARE_KERNEL(pack_signals, Repacking);
DECLARE_KERNEL(unpack_signals, Repacking);
DECLARE_KERNEL(pack_spectra, Repacking);
DECLARE_KERNEL(unpack_spectra, Repacking);
DECLARE_KERNEL(pack_columns, Repacking);
DECLARE_KERNEL(unpack_columns, Repacking);

DECLARE_KERNEL(convolve, ConvolutionPass);
/// For a kernel of that height, with a stride of 1 down the rows.
DECLARE_KERNEL(convolve_three_lines, ConvolutionPass);

/// What a thread makes in those two.
enum { usual_rows = 4, tall_rows = 8 };

/// Its event marks a moment in a queue.
DECLARE_KERNEL(do_nothing, Offset);

/// The side of the square that a block repacks from columns.
enum { repacking_tile = 32 };

} // namespace wirespeed::gpu
