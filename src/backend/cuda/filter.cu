#include "backend/cuda/block.cuh"
#include "backend/cuda/kernels.hpp"

namespace wirespeed::cuda {
namespace {

__device__ float2 filtered_bin(FilteredSpectra const& source, int bin)
{
    return bin < source.padded.columns ? times(source.padded[source.padded_rows[own_row()]][bin], source.filter[bin])
                                       : float2{0, 0};
}

__global__ void filter_bins(FilteredSpectra source, Rows<float2> target)
{
    if (int const bin = own_column(); bin < target.columns) {
        target[own_row()][bin] = filtered_bin(source, bin);
    }
}

__global__ void fold_bins(FilteredSpectra source, int slices, Rows<float2> target)
{
    if (int const bin = own_column(); bin < target.columns) {
        float2 const a = filtered_bin(source, bin);
        float2 const b = filtered_bin(source, slices + bin);
        float2 const c = filtered_bin(source, slices - bin); // these two stand for negative frequencies
        float2 const d = filtered_bin(source, 2 * slices - bin);
        target[own_row()][bin] = {a.x + b.x + c.x + d.x, a.y + b.y - c.y - d.y};
    }
}

__global__ void truncate_bins(Rows<float2> spectra, int length, float scale)
{
    if (int const bin = own_column(); 2 * bin <= length) {
        float2& value = spectra[own_row()][bin];
        value = {scale * value.x, 2 * bin == length ? 0 : scale * value.y};
    }
}

__global__ void take_maximum(Rows<float> waveforms, Rows<float> slices)
{
    if (int const slice = own_column(); slice < slices.columns) {
        float4 const ticks = reinterpret_cast<float4 const*>(waveforms[own_row()])[slice];
        slices[own_row()][slice] = fmaxf(fmaxf(ticks.x, ticks.y), fmaxf(ticks.z, ticks.w));
    }
}

} // namespace

void apply_filter(cudaStream_t stream, FilteredSpectra const& source, Rows<float2> target)
{
    filter_bins<<<grid_over(target.rows, target.columns), block_size, 0, stream>>>(source, target);
}

void apply_filter_and_fold(cudaStream_t stream, FilteredSpectra const& source, int slices, Rows<float2> target)
{
    target.columns = slices / 2 + 1;
    fold_bins<<<grid_over(target.rows, target.columns), block_size, 0, stream>>>(source, slices, target);
}

void truncate_spectra(cudaStream_t stream, Rows<float2> spectra, int length, float scale)
{
    truncate_bins<<<grid_over(spectra.rows, length / 2 + 1), block_size, 0, stream>>>(spectra, length, scale);
}

void take_maxima(cudaStream_t stream, Rows<float> waveforms, Rows<float> slices)
{
    take_maximum<<<grid_over(slices.rows, slices.columns), block_size, 0, stream>>>(waveforms, slices);
}

} // namespace wirespeed::cuda
