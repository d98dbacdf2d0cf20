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

NarrowTile tile_of(layer::Convolution const& shape, int in_channels, int row_warps)
{
    int const out_octets = static_cast<int>(std::bit_ceil<unsigned>(divide_up(shape.out_channels, octet)));
    bool const is_usual = shape.kernel.height == 3 || (shape.kernel.height == 4 && shape.stride.height == 2);
    NarrowTile tile{.stride = shape.stride,
                    .padding = shape.padding,
                    .lines = is_usual ? shape.kernel.height : 1,
                    .warp_octets = std::min(out_octets, 4),
                    .octet_warps = divide_up(out_octets, 4),
                    .row_warps = row_warps,
                    .octets = divide_up(in_channels, octet)};
    tile.input = {(tile.rows() - 1) * shape.stride.height + shape.kernel.height,
                  (NarrowTile::width - 1) * shape.stride.width + shape.kernel.width};
    tile.phase_pitch = divide_up(tile.input.width, shape.stride.width);
    tile.line_pitch = tile.phase_pitch * shape.stride.width;
    // So that the octets of neighbouring pixels are stored to different banks.
    tile.plane_pitch = round_up(tile.input.height * tile.line_pitch, 8) + std::max(8 / tile.octets, 1);
    tile.steps = divide_up(static_cast<int>(shape.kernel.area()) / tile.lines * tile.octets, 2);
    return tile;
}

NarrowTile choose_tile(layer::Convolution const& shape, int in_channels)
{
    NarrowTile const tall = tile_of(shape, in_channels, 2);
    return tall.octet_warps == 1 && tall.shared_bytes() <= most_shared_bytes ? tall : tile_of(shape, in_channels, 1);
}

/// Where each octet of a step lies in the tile, for its first pixel.
std::vector<int> places_in(NarrowTile const& tile, Extent kernel)
{
    std::vector<int> places(std::size_t(2) * tile.steps);
    for (int index = 0; index < static_cast<int>(kernel.area()) / tile.lines * tile.octets; ++index) {
        int const tap = index / tile.octets;
        places[index] = tile.place(index % tile.octets, tap / kernel.width, tap % kernel.width);
    }
    return places;
}

/// As the B operands of mma.m16n8k16: [octet warp][step][line][lane][product][4].
std::vector<float> in_fragment_order(NarrowTile const& tile, layer::Convolution const& convolution)
{
    int const depth = static_cast<int>(convolution.kernel.area()) / tile.lines * convolution.in_channels; // of a line
    std::vector<float> fragments;
    auto const add_lane = [&](int warp, int step, int line, int lane) {
        for (int product = 0; product < tile.warp_octets; ++product) {
            int const channel = first_channel_of(tile.warp_octets, warp, lane / 8) + 2 * product + lane / 4 % 2;
            for (int const offset : {0, 1, 8, 9}) {
                int const term = 16 * step + lane % 4 * 2 + offset;
                bool const exists = channel < convolution.out_channels && term < depth;
                fragments.push_back(exists ? convolution.weights[(channel * tile.lines + line) * depth + term] : 0);
            }
        }
    };
    for (int index = 0; index < tile.octet_warps * tile.steps * tile.lines * 32; ++index) {
        int const fragment = index / 32;
        add_lane(fragment / tile.lines / tile.steps, fragment / tile.lines % tile.steps, fragment % tile.lines,
                 index % 32);
    }
    return fragments;
}

} // namespace

bool NarrowConvolution::suits(layer::Convolution const& shape, int in_channels, int sources)
{
    return shape.out_channels <= 8 * octet && std::max(shape.stride.width, shape.stride.height) <= 2 &&
           sources <= NarrowTile::most_sources && choose_tile(shape, in_channels).shared_bytes() <= most_shared_bytes;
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
