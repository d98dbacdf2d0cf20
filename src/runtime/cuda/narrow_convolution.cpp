#include "runtime/cuda/narrow_convolution.hpp"

#include "core/arithmetic.hpp"
#include "runtime/cuda/convolution.hpp"
#include "runtime/cuda/stream.hpp"
#include "runtime/gpu/tables.hpp"

#include <algorithm>
#include <bit>

namespace wirespeed::cuda {
namespace {

constexpr int octet = gpu::octet_size;
constexpr std::size_t most_shared_bytes = 48U << 10U; // what every card gives a block without being asked

NarrowTile tile_of(layer::Convolution const& shape, int in_channels, int rows)
{
    NarrowTile tile{.rows = rows,
                    .stride = shape.stride,
                    .padding = shape.padding,
                    .input = {(rows - 1) * shape.stride.height + shape.kernel.height,
                              (NarrowTile::width - 1) * shape.stride.width + shape.kernel.width},
                    .octets = divide_up(in_channels, octet),
                    .out_octets = static_cast<int>(std::bit_ceil<unsigned>(divide_up(shape.out_channels, octet)))};
    tile.phase_pitch = divide_up(tile.input.width, shape.stride.width);
    tile.line_pitch = tile.phase_pitch * shape.stride.width;
    // So that the octets of neighbouring pixels are stored to different banks.
    tile.plane_pitch = round_up(tile.input.height * tile.line_pitch, 8) + std::max(8 / tile.octets, 1);
    tile.steps = divide_up(static_cast<int>(shape.kernel.area()) * tile.octets, 2);
    return tile;
}

NarrowTile choose_tile(layer::Convolution const& shape, int in_channels)
{
    NarrowTile const tall = tile_of(shape, in_channels, NarrowTile::most_rows);
    return tall.shared_bytes() <= most_shared_bytes * 3 / 4 ? tall
                                                            : tile_of(shape, in_channels, NarrowTile::most_rows / 2);
}

/// Where each octet under the kernel lies in the tile, for its first pixel.
std::vector<int> places_in(NarrowTile const& tile, Extent kernel)
{
    std::vector<int> places(std::size_t(2) * tile.steps);
    for (int index = 0; index < static_cast<int>(kernel.area()) * tile.octets; ++index) {
        int const tap = index / tile.octets;
        places[index] = tile.place(index % tile.octets, tap / kernel.width, tap % kernel.width);
    }
    return places;
}

/// As the B operands of mma.m16n8k16: [step][product][lane][4].
std::vector<float> in_fragment_order(NarrowTile const& tile, layer::Convolution const& convolution)
{
    std::size_t const depth = convolution.kernel.area() * convolution.in_channels;
    std::vector<float> fragments;
    for (std::size_t step = 0; step < static_cast<std::size_t>(tile.steps); ++step) {
        for (int product = 0; product < tile.out_octets; ++product) {
            for (std::size_t lane = 0; lane < 32; ++lane) {
                int const column = static_cast<int>(lane / 4);
                int const channel = channel_of(tile.out_octets, product, column / 2) + column % 2;
                for (std::size_t const offset : {0, 1, 8, 9}) {
                    std::size_t const term = 16 * step + lane % 4 * 2 + offset;
                    bool const exists = channel < convolution.out_channels && term < depth;
                    fragments.push_back(exists ? convolution.weights[channel * depth + term] : 0);
                }
            }
        }
    }
    return fragments;
}

} // namespace

bool NarrowConvolution::suits(layer::Convolution const& shape, int in_channels, int sources)
{
    return shape.out_channels <= 8 * octet && shape.stride.width <= 2 && sources <= NarrowTile::most_sources &&
           choose_tile(shape, in_channels).shared_bytes() <= most_shared_bytes;
}

NarrowConvolution::NarrowConvolution(gpu::Driver& driver, layer::Convolution const& convolution)
    : pass_{.tile = choose_tile(convolution, convolution.in_channels)}
{
    std::vector<int> const places = places_in(pass_.tile, convolution.kernel);
    std::vector<__half> const weights = as_halves(in_fragment_order(pass_.tile, convolution));
    gpu::Tables tables;
    std::array const starts = {tables.add(places), tables.add(weights), tables.add(convolution.bias)};
    tables_ = tables.upload(driver);
    pass_.places = tables_.as<int>(starts[0]);
    pass_.weights = tables_.as<uint2>(starts[1]);
    pass_.bias = tables_.as<float>(starts[2]);
}

void NarrowConvolution::run(gpu::Tensors const& tensors, Schedule::Step const& step) const
{
    NarrowPass pass = pass_;
    std::ranges::transform(step.sources, pass.sources.begin(),
                           [&](PlacedSource const& source) { return tensors.place(source); });
    pass.source_count = static_cast<int>(step.sources.size());
    pass.extent = step.extent;
    pass.epilogue = tensors.epilogue(step);
    convolve_narrow(native(tensors.queue.stream), tensors.queue.arena, pass);
    check(cudaGetLastError(), "starting a convolution");
}

} // namespace wirespeed::cuda
