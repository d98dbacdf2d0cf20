#include "runtime/cuda/narrow_convolution.hpp"

#include "core/arithmetic.hpp"
#include "runtime/cuda/convolution.hpp"
#include "runtime/cuda/narrow_kernels.hpp"
#include "runtime/cuda/stream.hpp"
#include "runtime/gpu/tables.hpp"

#include <algorithm>
#include <bit>

namespace wirespeed::cuda {
namespace {

using gpu::NarrowTile;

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
    tile.line_pitch = round_up(tile.input.width * tile.octets, 8);
    tile.swizzle = std::min(1 << std::countr_zero<unsigned>(tile.octets * shape.stride.width), 8) - 1;
    tile.line_groups = shape.kernel.height / tile.lines;
    tile.line_octets = shape.kernel.width * tile.octets;
    return tile;
}

NarrowTile choose_tile(layer::Convolution const& shape, int in_channels)
{
    NarrowTile const tall = tile_of(shape, in_channels, 2);
    return tall.octet_warps == 1 && tall.shared_bytes() <= most_shared_bytes ? tall : tile_of(shape, in_channels, 1);
}

/// As the B operands of mma.m16n8k16: [octet warp][line group][step][line][lane][product][4].
std::vector<float> in_fragment_order(NarrowTile const& tile, layer::Convolution const& convolution)
{
    int const depth = convolution.kernel.width * convolution.in_channels; // of a line
    std::vector<float> fragments;
    auto const add_fragment = [&](int warp, int step, int line) {
        for (int index = 0; index < 32 * tile.warp_octets; ++index) {
            int const lane = index / tile.warp_octets;
            int const product = index % tile.warp_octets;
            int const channel = gpu::first_channel_of(tile.warp_octets, warp, lane / 8) + 2 * product + lane / 4 % 2;
            int const start = (channel * convolution.kernel.height + line) * depth;
            for (int const offset : {0, 1, 8, 9}) {
                int const term = 16 * step + lane % 4 * 2 + offset;
                bool const exists = channel < convolution.out_channels && term < depth;
                fragments.push_back(exists ? convolution.weights[start + term] : 0);
            }
        }
    };
    for (int group = 0; group < tile.octet_warps * tile.line_groups; ++group) {
        for (int index = 0; index < tile.steps() * tile.lines; ++index) {
            add_fragment(group / tile.line_groups, index / tile.lines, group % tile.line_groups + index % tile.lines);
        }
    }
    return fragments;
}

} // namespace

bool NarrowConvolution::suits(layer::Convolution const& shape, int in_channels, int sources)
{
    return shape.out_channels <= most_outputs && std::max(shape.stride.width, shape.stride.height) <= 2 &&
           sources <= NarrowTile::most_sources && choose_tile(shape, in_channels).shared_bytes() <= most_shared_bytes;
}

NarrowConvolution::NarrowConvolution(gpu::Driver& driver, layer::Convolution const& convolution)
    : pass_{.tile = choose_tile(convolution, convolution.in_channels)}
{
    std::vector<__half> const weights = as_halves(in_fragment_order(pass_.tile, convolution));
    gpu::Tables tables;
    pass_.weights = tables.add(weights);
    pass_.bias = tables.add(convolution.bias);
    tables_ = tables.upload(driver);
}

std::optional<gpu::NarrowLaunch> NarrowConvolution::narrow(gpu::Tensors const& tensors,
                                                           Schedule::Step const& step) const
{
    gpu::NarrowPass pass = pass_;
    std::ranges::transform(step.sources, pass.sources.begin(),
                           [&](PlacedSource const& source) { return tensors.place(source); });
    pass.source_count = static_cast<int>(step.sources.size());
    pass.extent = step.extent;
    pass.epilogue = tensors.epilogue(step);
    NarrowTile const& tile = pass.tile;
    gpu::Grid const grid{divide_up(step.output.extent.width, NarrowTile::width),
                         divide_up(step.output.extent.height, tile.rows()), 2 * tile.row_warps * tile.octet_warps * 32,
                         tile.shared_bytes()};
    return gpu::NarrowLaunch{pass, grid, tables_.data()};
}

void NarrowConvolution::run(gpu::Tensors const& tensors, Schedule::Step const& step) const
{
    auto const [pass, grid, weights] = narrow(tensors, step).value();
    start_kernel(native(tensors.queue.stream), narrow_kernel(pass.tile),
                 {"convolve_tile", true, grid, tensors.queue.arena, weights, std::as_bytes(std::span(&pass, 1))});
}

} // namespace wirespeed::cuda
