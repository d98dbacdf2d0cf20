#pragma once

#include "runtime/gpu/kernels/fft_arguments.hpp"

namespace wirespeed::gpu {

// NOLINTBEGIN(modernize-avoid-c-arrays)

enum { most_filters = 3 };

/// A plane's spectra, and a few filters after each of which they are to be transformed back.
struct FilteredSpectra {
    PlacedFft fft;
    Pitched padded;     ///< spectra in time, with the groups' padding rows; a column for each of the plan's bins
    Offset padded_rows; ///< these are in the other buffer
    Offset filters[most_filters]; ///< any beyond the count may be read, but are not used
    int count;
    /// The bins of a spectrum that go into a bin of the transform and its mirror: 1 or 2 for whole waveforms, and up to
    /// 8 for every fourth tick, since aliases add up.
    int terms;
};

/// To waveforms, or to every fourth tick of them.
struct WaveformPass {
    FilteredSpectra spectra;
    Pitched targets[most_filters];
};

// NOLINTEND(modernize-avoid-c-arrays)

DECLARE_KERNEL(make_waveforms, WaveformPass);

/// The same for the first filter, up to a library's transform.
struct FilterPass {
    FilteredSpectra spectra;
    Pitched products;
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
