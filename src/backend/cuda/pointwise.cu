#include "backend/cuda/block.cuh"
#include "backend/cuda/kernels.hpp"
#include "backend/cuda/octet.cuh"

namespace wirespeed::cuda {
namespace {

/// One source's share of a step's channels.
struct Share {
    explicit Share(Schedule::Step const& step)
        : source(step.sources.front()), extent(step.extent), has_addend(step.addend.has_value()),
          multiplies(step.multiplies), addend(step.addend.value_or(PlacedSource())), activation(step.activation),
          output(step.output)
    {
    }

    dim3 grid() const
    {
        return grid_over(output.extent.height, output.extent.width * (source.tensor.channels / octet_size));
    }

    PlacedSource source;
    int first_channel = 0;
    Extent extent;
    bool has_addend;
    bool multiplies;
    PlacedSource addend;
    Activation activation;
    PlacedTensor output;
};

/// A thread makes one octet of the output, from `operation(y, x, the source's channel, the output's channel)`.
template <class T, class Operation>
__device__ void make_octet(T* arena, Share const& share, Operation const& operation)
{
    int const octets = share.source.tensor.channels / octet_size;
    int const y = own_row();
    int const x = own_column() / octets;
    if (x >= share.output.extent.width) {
        return;
    }
    int const own_channel = own_column() % octets * octet_size;
    int const channel = share.first_channel + own_channel;
    Octet const values = operation(y, x, own_channel, channel);
    Octet const addend = share.has_addend ? read_source(arena, share.addend, y, x, channel) : Octet();
    store_octet(arena + share.output.at(y, x) + channel, Octet::of([&](int lane) {
                    return share.activation(share.multiplies ? values[lane] * addend[lane]
                                                             : values[lane] + addend[lane]);
                }));
}

template <class T>
__global__ void scale_octet(T* arena, __grid_constant__ Share const share, AffineView affine)
{
    make_octet(arena, share, [&](int y, int x, int own_channel, int channel) {
        Octet const values = read_source(arena, share.source, y, x, own_channel);
        if (affine.scale == nullptr) {
            return values;
        }
        Octet const scale = load_octet(affine.scale + channel);
        Octet const shift = load_octet(affine.shift + channel);
        return Octet::of([&](int lane) { return scale[lane] * values[lane] + shift[lane]; });
    });
}

template <class T>
__global__ void convolve_octet(T* arena, __grid_constant__ Share const share, DepthwiseView layer)
{
    make_octet(arena, share, [&](int y, int x, int channel, int /*the same*/) {
        Octet sums = load_octet(layer.bias + channel);
        for (int down = 0; down < layer.kernel.height; ++down) {
            for (int across = 0; across < layer.kernel.width; ++across) {
                int const row = y * layer.stride.height - layer.padding.height + down;
                int const column = x * layer.stride.width - layer.padding.width + across;
                if (row >= 0 && row < share.extent.height && column >= 0 && column < share.extent.width) {
                    Octet const values = read_source(arena, share.source, row, column, channel);
                    Octet const weights = load_octet(
                        layer.weights + (down * layer.kernel.width + across) * share.output.channels + channel);
                    sums = Octet::of([&](int lane) { return sums[lane] + weights[lane] * values[lane]; });
                }
            }
        }
        return sums;
    });
}

} // namespace

void gather_and_scale(cudaStream_t stream, Arena arena, Schedule::Step const& step, AffineView affine)
{
    Share share(step);
    for (PlacedSource const& source : step.sources) {
        share.source = source;
        with_elements(arena,
                      [&](auto* data) { scale_octet<<<share.grid(), block_size, 0, stream>>>(data, share, affine); });
        share.first_channel += source.tensor.channels;
    }
}

void convolve_depthwise(cudaStream_t stream, Arena arena, Schedule::Step const& step, DepthwiseView const& layer)
{
    Share const share(step);
    with_elements(arena,
                  [&](auto* data) { convolve_octet<<<share.grid(), block_size, 0, stream>>>(data, share, layer); });
}

} // namespace wirespeed::cuda
