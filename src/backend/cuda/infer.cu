#include "backend/cuda/block.cuh"
#include "backend/cuda/octet.cuh"

#include <algorithm>

namespace wirespeed::cuda {
namespace {

/// The features of one octet of channels.
struct FeatureOctet {
    FeatureSource sources[octet_size];
    int count;
    int first_channel;
};

__device__ float feature_value(FeatureSource const& source, Rows<MaskWord> tight, Rows<MaskWord> seen, int row,
                               int slice)
{
    FeatureKind const kind = source.feature.kind;
    if (kind == FeatureKind::slices) {
        return source.feature.scale * source.slices[row][slice];
    }
    int const word = slice / slices_per_word;
    MaskWord bits = tight[row][word];
    if (kind != FeatureKind::tight) {
        bits = kind == FeatureKind::mp2 ? rules::two_plane_bits(seen[row][word], bits)
                                        : rules::three_plane_bits(seen[row][word], bits);
    }
    return (bits >> slice % slices_per_word & 1U) != 0 ? source.feature.scale : 0;
}

template <class T>
__global__ void write_pixel(__grid_constant__ FeatureOctet const features, Rows<MaskWord> tight, Rows<MaskWord> seen,
                            int slices, T* arena, PlacedTensor input)
{
    int const row = own_row();
    int const slice = own_column();
    if (slice < input.extent.width) {
        int const count = row < tight.rows && slice < slices ? features.count : 0;
        store_octet(arena + input.at(row, slice) + features.first_channel, Octet::of([&](int lane) {
                        return lane < count ? feature_value(features.sources[lane], tight, seen, row, slice) : 0;
                    }));
    }
}

template <class T>
__global__ void cut_row(T const* arena, PlacedLogits logits, int first_row, int slices, float cut, Rows<MaskWord> rois)
{
    int const row = own_row();
    block_pack_row(rois[row], slices,
                   [&](int slice) { return static_cast<float>(arena[logits.at(first_row + row, slice)]) > cut; });
}

template <class T>
__global__ void copy_logit(T const* arena, PlacedLogits logits, int first_row, Rows<float> target)
{
    if (int const slice = own_column(); slice < target.columns) {
        target[own_row()][slice] = static_cast<float>(arena[logits.at(first_row + own_row(), slice)]);
    }
}

} // namespace

void write_features(cudaStream_t stream, std::span<FeatureSource const> features, Rows<MaskWord> tight,
                    Rows<MaskWord> seen, int slices, Arena arena, PlacedTensor input)
{
    for (int first = 0; first < input.channels; first += octet_size) {
        FeatureOctet octet{.count = std::min(static_cast<int>(features.size()) - first, octet_size),
                           .first_channel = first};
        std::copy_n(features.begin() + first, octet.count, octet.sources);
        with_elements(arena, [&](auto* data) {
            write_pixel<<<grid_over(input.extent.height, input.extent.width), block_size, 0, stream>>>(
                octet, tight, seen, slices, data, input);
        });
    }
}

void cut_logits(cudaStream_t stream, Arena arena, PlacedLogits logits, int first_row, int slices, float cut,
                Rows<MaskWord> rois)
{
    with_elements(arena, [&](auto* data) {
        cut_row<<<rois.rows, block_size, 0, stream>>>(data, logits, first_row, slices, cut, rois);
    });
}

void copy_logits(cudaStream_t stream, Arena arena, PlacedLogits logits, int first_row, Rows<float> target)
{
    with_elements(arena, [&](auto* data) {
        copy_logit<<<grid_over(target.rows, target.columns), block_size, 0, stream>>>(data, logits, first_row, target);
    });
}

} // namespace wirespeed::cuda
