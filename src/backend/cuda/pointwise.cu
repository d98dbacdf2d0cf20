#include "backend/cuda/block.cuh"
#include "backend/cuda/octet.cuh"

namespace wirespeed::cuda {
namespace {

/// One source's share of the output's channels.
struct Share {
    PlacedSource source;
    int first_channel;
    AffineView affine;
    bool adds;
    PlacedSource addend;
    bool relu;
    PlacedTensor output;
};

template <class T>
__global__ void scale_octet(T* arena, __grid_constant__ Share const share)
{
    int const octets = share.source.tensor.channels / octet_size;
    int const y = own_row();
    int const x = own_column() / octets;
    if (x >= share.output.extent.width) {
        return;
    }
    int const own_channel = own_column() % octets * octet_size;
    int const channel = share.first_channel + own_channel;
    Octet const values = read_source(arena, share.source, y, x, own_channel);
    Octet const addend = share.adds ? read_source(arena, share.addend, y, x, channel) : Octet();
    Octet const scale = load_octet(share.affine.scale + channel);
    Octet const shift = load_octet(share.affine.shift + channel);
    store_octet(arena + share.output.at(y, x) + channel, Octet::of([&](int lane) {
                    float const sum = scale[lane] * values[lane] + shift[lane] + addend[lane];
                    return share.relu ? fmaxf(sum, 0) : sum;
                }));
}

} // namespace

void gather_and_scale(cudaStream_t stream, Arena arena, std::span<PlacedSource const> sources, AffineView affine,
                      PlacedSource const* addend, bool relu, PlacedTensor output)
{
    Share share{{}, 0, affine, addend != nullptr, addend != nullptr ? *addend : PlacedSource(), relu, output};
    for (PlacedSource const& source : sources) {
        share.source = source;
        dim3 const grid = grid_over(output.extent.height, output.extent.width * (source.tensor.channels / octet_size));
        with_elements(arena, [&](auto* data) { scale_octet<<<grid, block_size, 0, stream>>>(data, share); });
        share.first_channel += source.tensor.channels;
    }
}

} // namespace wirespeed::cuda
