#pragma once

#include "runtime/gpu/kernels/fft_arguments.hpp"

namespace wirespeed::gpu {

struct FilteredTarget {
    Offset filter; ///< in the other buffer
    Pitched rows;
};

enum { most_targets = 3 };

/// From a plane's spectra to waveforms, or to every fourth tick of them, after each of a few filters.
struct WaveformPass {
    PlacedFft fft;
    Pitched padded;     ///< spectra in time, with the groups' padding rows; a column for each of the plan's bins
    Offset padded_rows; ///< in the other buffer
    FilteredTarget targets[most_targets]; // NOLINT(modernize-avoid-c-arrays)
    int count;
    int folds;
};

DECLARE_KERNEL(make_waveforms, WaveformPass);

/// The same, up to a library's transform.
struct FilterPass {
    Pitched padded;
    Offset padded_rows;
    FilteredTarget target;
    int folded_length; ///< 0 for whole waveforms
};

DECLARE_KERNEL(apply_filter, FilterPass);

struct TruncationPass {
    Pitched spectra;
    int length;
    float scale;
};

DECLARE_KERNEL(truncate_spectra, TruncationPass);

struct MaximumPass {
    Pitched waveforms;
    Pitched slices;
};

DECLARE_KERNEL(take_maxima, MaximumPass);

} // namespace wirespeed::gpu
