#pragma once

#include "backend/cuda/narrow_tile.hpp"
#include "backend/row_report.hpp"
#include "core/frame.hpp"
#include "core/grid.hpp"
#include "detector/stage_settings.hpp"
#include "plan/feature.hpp"
#include "plan/placement.hpp"
#include "plan/schedule.hpp"

#include <cuda_runtime_api.h>
#include <vector_types.h>

#include <array>
#include <span>

/// Each function queues kernels and returns. Every pointer is to memory that the card can reach.
namespace wirespeed::cuda {

/// Borrows a [row][column] array on the card.
template <class T>
struct Rows {
    T* data;
    int rows;
    int columns;
    int pitch; ///< elements from one row to the next

    constexpr T* operator[](int row) const { return data + static_cast<std::size_t>(row) * pitch; }
    constexpr Rows row_range(int first, int count) const { return {(*this)[first], count, columns, pitch}; }
};

// transform.cu

/// Turns samples in Fortran order round, into `target` in C order.
void transpose(cudaStream_t stream, Samples const& source, void* target);

/// Row r of `target` becomes row `source_rows[r]` of `adc` less its median, then zeros; all zeros if that is -1.
void centre_rows(cudaStream_t stream, Samples const& adc, int const* source_rows, Rows<float> target);

// condition.cu

/// One plane's centred rows.
struct CentredRows {
    Rows<float> padded;     ///< with the groups' padding rows; it has a column for each recorded tick
    int const* padded_rows; ///< where each row of the plane is among those
    int const* source_rows; ///< for each padded row
    int rows;
    RowReport* reports;
    float2* roughness; ///< of each row, in its quietest segment and in its loudest

    constexpr float* operator[](int row) const { return padded[padded_rows[row]]; }
    constexpr bool is_present(int row) const { return source_rows[padded_rows[row]] >= 0; }
};

/// A BoardTable on the card, with scratch.
struct Boards {
    Rows<int const> rows;
    int const* board_of_row;
    uchar2 const* sorting;
    int comparisons;
    Rows<float> common; ///< [board][recorded tick]
    float* slopes;      ///< for each row
};

/// Reports each row as live or absent. It comes before the others.
void note_presence(cudaStream_t stream, CentredRows const& plane);
void measure_roughness(cudaStream_t stream, CentredRows const& plane);
void screen_rows(cudaStream_t stream, CentredRows const& plane, Screening screening);
void remove_coherent_noise(cudaStream_t stream, CentredRows const& plane, Boards const& boards,
                           CoherentRemoval removal);

// deconvolve.cu

/// Multiplies a 2-D spectrum by a kernel that is even in the row frequency.
void multiply_by_kernel(cudaStream_t stream, Rows<float2> spectrum, Rows<float2 const> kernel);

// filter.cu

/// Spectra in time, with a filter to apply to them.
struct FilteredSpectra {
    Rows<float2> padded;    ///< with the groups' padding rows; it has a column for each of the plan's bins
    int const* padded_rows; ///< where each row of the plane is among those
    float2 const* filter;
};

/// The filtered spectra, with zeros above their bins.
void apply_filter(cudaStream_t stream, FilteredSpectra const& source, Rows<float2> target);

/// The spectra of every fourth tick of the same, which is a signal of length `slices`.
void apply_filter_and_fold(cudaStream_t stream, FilteredSpectra const& source, int slices, Rows<float2> target);

/// Scales spectra, and makes them those of real signals of `length`.
void truncate_spectra(cudaStream_t stream, Rows<float2> spectra, int length, float scale);

void take_maxima(cudaStream_t stream, Rows<float> waveforms, Rows<float> slices);

// threshold.cu

void mark_above_threshold(cudaStream_t stream, Rows<float> slices, Threshold threshold, Rows<MaskWord> tight,
                          RowReport* reports);

// coincide.cu

/// The cells under the rows of the plane before the target, as a CellTable has them.
struct DriverCells {
    int const* starts;
    ushort2 const* partners; ///< the target's row, and the third plane's
};

void find_seen(cudaStream_t stream, DriverCells cells, Rows<MaskWord> driver, Rows<MaskWord> third,
               Rows<MaskWord> seen);

// infer.cu

/// The memory of a network's tensors. Their channels come in eights, so that kernels move whole vectors.
struct Arena {
    static constexpr int channel_multiple = 8;

    void* data;
    bool is_half; ///< or else float
};

struct FeatureSource {
    Feature feature;
    Rows<float> slices;
};

void write_features(cudaStream_t stream, std::span<FeatureSource const> features, Rows<MaskWord> tight,
                    Rows<MaskWord> seen, int slices, Arena arena, PlacedTensor input);

/// These two take the rows of `logits` from `first_row` onwards.
void cut_logits(cudaStream_t stream, Arena arena, PlacedLogits logits, int first_row, int slices, float cut,
                Rows<MaskWord> rois);

void copy_logits(cudaStream_t stream, Arena arena, PlacedLogits logits, int first_row, Rows<float> target);

// narrow.cu

struct NarrowPass {
    NarrowTile tile;
    int const* places;
    uint2 const* weights;
    float const* bias;
    std::array<PlacedSource, NarrowTile::most_sources> sources;
    int source_count;
    Extent extent; ///< of the sources, as they are seen
    bool adds;
    PlacedSource addend;
    Activation activation;
    PlacedTensor output;
};

void convolve_narrow(cudaStream_t stream, Arena arena, NarrowPass const& pass);

// pointwise.cu

/// A scale and a shift for each channel.
struct AffineView {
    float* scale;
    float* shift;
};

/// The whole of a step whose operation is `affine`. If its pointers are null, it changes nothing.
void gather_and_scale(cudaStream_t stream, Arena arena, Schedule::Step const& step, AffineView affine);

struct DepthwiseView {
    Extent kernel;
    Extent stride;
    Extent padding;
    float const* weights; ///< [tap][channel]
    float const* bias;
};

void convolve_depthwise(cudaStream_t stream, Arena arena, Schedule::Step const& step, DepthwiseView const& layer);

// normalise.cu

/// Bytes of scratch that the two after it need.
std::size_t moments_size(int channels);

/// Gives the `result` that normalises each channel of `image` and then applies `learnt`.
void measure_image(cudaStream_t stream, Arena arena, PlacedTensor image, AffineView learnt, float epsilon,
                   void* scratch, AffineView result);

/// Writes the mean of each channel to the one pixel of `result`.
void average_image(cudaStream_t stream, Arena arena, PlacedTensor image, void* scratch, PlacedTensor result);

// apply.cu

/// Where a frame's ROIs and charge go.
struct Packing {
    Rows<MaskWord> rois;  ///< of the whole anode
    int* row_ticks;       ///< scratch, for each row of the anode; the planes before this one have filled theirs
    float* const* charge; ///< on the card, so that a recorded frame can be replayed with another place
};

/// \param gauss  the plane's rows, with a column for each tick of the frame
void pack_charge(cudaStream_t stream, Rows<float> gauss, int first_row, Rebaselining rule, Packing packing);

} // namespace wirespeed::cuda
