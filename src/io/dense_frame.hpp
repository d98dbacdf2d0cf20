#pragma once

#include "core/frame.hpp"
#include "io/npy.hpp"

namespace wirespeed {

/// A frame that owns its samples: as 16-bit integers if they all are, or else as floats.
struct DenseFrame {
    FrameInfo info;
    Samples samples; ///< a view of `storage`
    NpyArray storage;
};

/// Whether most samples are zero, and nearly all the others positive and not whole. ADC counts are never like that.
bool looks_like_charge(Samples const& samples);

/// Refuses more samples than a frame may have.
void check_frame_size(std::int64_t rows, std::int64_t ticks);

/// With room for samples, which are not set.
/// \param by_rows  or else in Fortran order
DenseFrame blank_frame(SampleType type, int rows, int ticks, bool by_rows, std::pmr::memory_resource* memory);

/// Overwrites `target`, which must view a DenseFrame whose type can hold the samples.
/// \param source_rows  the row of `source` for each row of `target`; if empty, the same one
void copy_samples(Samples const& source, Samples const& target, std::span<int const> source_rows = {});

} // namespace wirespeed
