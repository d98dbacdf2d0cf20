#pragma once

#include "core/frame.hpp"
#include "io/npy.hpp"

namespace wirespeed {

inline constexpr std::int32_t sparse_layout_version = 1;

/// The arrays that stand for `frame` in a sparse file. docs/files.md describes them.
struct SparseArrays {
    NpyArray sparseinfo; ///< the layout's version, rows, ticks
    NpyArray rois;       ///< [roi][row, first column, ticks]
    NpyArray charge;
};

/// Refuses arrays that do not fit together, and a version later than ours.
ChargeFrame from_sparse(FrameInfo info, SparseArrays const& arrays);

} // namespace wirespeed
