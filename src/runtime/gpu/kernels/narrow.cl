#pragma once

#include "runtime/gpu/kernels/octet.cl"
#include "runtime/gpu/narrow_tile.hpp"

#include <algorithm>

/// The parts of our tensor-core convolution, as NarrowTile describes it. Only CUDA compiles them.
namespace wirespeed::gpu {

/// Values that are loaded or stored at once.
template <class T, int Count>
struct alignas(std::min<std::size_t>(16, Count * sizeof(T))) Packed {
    T values[Count];
};

DEVICE unsigned shared_address(void const* data)
{
    return static_cast<unsigned>(__cvta_generic_to_shared(data));
}

/// Starts to copy an octet to shared memory, or zeros if it does not exist.
DEVICE void copy_octet(unsigned target, void const* source, bool exists)
{
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(target), "l"(source), "r"(exists ? 16 : 0));
}

/// The first pixel of the block's input.
DEVICE Extent tile_corner(NarrowTile const& tile)
{
    return {BLOCK_Y * tile.rows() * tile.stride.height - tile.padding.height,
            BLOCK_X * NarrowTile::width * tile.stride.width - tile.padding.width};
}

/// Starts to bring one source's share of the block's input into shared memory. A thread goes down a column of octets.
DEVICE void fetch_source(char* arena, NarrowPass const& pass, Source const& source, int first_octet, uint4* input)
{
    NarrowTile const& tile = pass.tile;
    auto const [top, left] = tile_corner(tile);
    int const octets = source.tensor.channels / octet_size;
    bool const is_plain = source.resampling == as_stored && source.top + source.first_row == 0 &&
                          source.tensor.height >= pass.extent.height; // so that row y is simply the tensor's
    float const inverse_octets = __frcp_rn(octets);
    for (int index = threadIdx.x; index < tile.input.width * octets; index += blockDim.x) {
        int const column = quotient(index, inverse_octets);
        int const octet = index - column * octets;
        int const x = left + column;
        bool const is_seen = x >= 0 && x < pass.extent.width;
        uint4* const target = input + tile.place(column * tile.octets + first_octet + octet);
        if (is_plain) {
            unsigned const rows =
                is_seen && x >= source.left && x - source.left < source.width ? pass.extent.height : 0;
            long const pitch = sizeof(__half) * source.tensor.width * source.tensor.channels;
            char const* from = arena + source.tensor.start + top * pitch + ((x - source.left) * octets + octet) * 16L;
            unsigned to = shared_address(target);
#pragma unroll 2
            for (int y = top; y < top + tile.input.height; ++y, from += pitch, to += 16 * tile.line_pitch) {
                copy_octet(to, from, static_cast<unsigned>(y) < rows);
            }
            continue;
        }
        for (int line = 0, y = top; line < tile.input.height; ++line, ++y) {
            Octet const values = is_seen && y >= 0 && y < pass.extent.height
                                     ? read_source(arena, source, y, x, octet * octet_size)
                                     : zero_octet();
            store_eight(values.lanes, reinterpret_cast<__half*>(target + line * tile.line_pitch));
        }
    }
}

DEVICE void fetch_sources(char* arena, NarrowPass const& pass)
{
    for (int source = 0, octet = 0; source < pass.source_count; ++source) {
        fetch_source(arena, pass, pass.sources[source], octet, reinterpret_cast<uint4*>(shared));
        octet += pass.sources[source].tensor.channels / octet_size;
    }
}

/// Sixteen pixels by two octets, as an A operand. Each lane names one pixel's octet.
DEVICE uint4 load_fragment(unsigned pixels)
{
    uint4 a;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a.x), "=r"(a.y), "=r"(a.z), "=r"(a.w)
                 : "r"(pixels));
    return a;
}

/// A warp's sums. Each thread has some neighbouring channels of two pixels, eight apart, in each row.
template <int Octets, int Rows>
struct Sums {
    using Run = Packed<__half2, Octets>;

    /// With the bias and the addend.
    __device__ void start(char* arena, char* other, NarrowPass const& pass)
    {
        Tensor const& output = pass.epilogue.output;
        FOR_UNROLLED (int product = 0; product < Octets; ++product) {
            float2 const bias =
                channel < output.channels ? __ldg(AT(float2, other, pass.bias) + channel / 2 + product) : float2{};
            FOR_UNROLLED (int row = 0; row < Rows; ++row) {
                values[row][product] = {bias.x, bias.y, bias.x, bias.y};
            }
        }
        if (pass.epilogue.combination != adds_addend || channel >= output.channels) {
            return;
        }
        Source const& addend = pass.epilogue.addend;
        Run runs[Rows][2]; // loaded with no branch, so that they wait together
        FOR_UNROLLED (int index = 0; index < 2 * Rows; ++index) {
            runs[index / 2][index % 2] =
                *reinterpret_cast<Run const*>(seen_pixel(arena, addend, y + index / 2, x + index % 2 * 8) + channel);
        }
        FOR_UNROLLED (int row = 0; row < Rows; ++row) {
            float const left = lies_in(addend, y + row, x) ? 1 : 0;
            float const right = lies_in(addend, y + row, x + 8) ? 1 : 0;
            FOR_UNROLLED (int product = 0; product < Octets; ++product) {
                float2 const a = __half22float2(runs[row][0].values[product]);
                float2 const b = __half22float2(runs[row][1].values[product]);
                float4& sum = values[row][product];
                sum = {sum.x + left * a.x, sum.y + left * a.y, sum.z + right * b.x, sum.w + right * b.y};
            }
        }
    }

    /// One step of the sum, for all the kernel's lines that share their loads.
    /// \param pixels, pitch  in shared memory: this lane's octet in the first line, and the bytes from line to line
    template <int Lines, int Stride>
    __device__ void add(unsigned pixels, int pitch, Packed<uint2, Octets> const* weights)
    {
        Packed<uint2, Octets> b[Lines];
        FOR_UNROLLED (int tap = 0; tap < Lines; ++tap) {
            b[tap] = weights[tap * warp_size];
        }
        FOR_UNROLLED (int line = 0; line < (Rows - 1) * Stride + Lines; line += Lines == 1 ? Stride : 1) {
            uint4 const a = load_fragment(pixels + line * pitch);
            FOR_UNROLLED (int tap = 0; tap < Lines; ++tap) {
                if (line >= tap && (line - tap) % Stride == 0 && (line - tap) / Stride < Rows) {
                    FOR_UNROLLED (int product = 0; product < Octets; ++product) {
                        multiply_add(values[(line - tap) / Stride][product], a, b[tap].values[product]);
                    }
                }
            }
        }
    }

    /// \param finish  activates two sums, and makes halves of them
    template <class Finish>
    __device__ void store(char* arena, Tensor const& output, Finish const& finish) const
    {
        __half* pixels = pixel_of(arena, output, y, x) + channel;
        int const rows = channel < output.channels ? output.height - y : 0;
        FOR_UNROLLED (int row = 0; row < Rows; ++row) {
            Run left;
            Run right;
            FOR_UNROLLED (int product = 0; product < Octets; ++product) {
                left.values[product] = finish(values[row][product].x, values[row][product].y);
                right.values[product] = finish(values[row][product].z, values[row][product].w);
            }
            if (row < rows && x < output.width) {
                *reinterpret_cast<Run*>(pixels) = left;
            }
            if (row < rows && x + 8 < output.width) {
                *reinterpret_cast<Run*>(pixels + 8 * output.channels) = right;
            }
            pixels += output.width * output.channels;
        }
    }

    int y;
    int x;
    int channel;
    float4 values[Rows][Octets];
};

/// Once the block has started to fill its shared memory with the input.
template <int Octets, int Lines, int Stride>
DEVICE auto convolve_fetched(char* arena, char* other, NarrowPass const& pass)
{
    constexpr int rows = NarrowTile::rows_for(Octets, Stride);
    NarrowTile const& tile = pass.tile;

    // Between two frames the weights have left the cache, and each step of the sum would wait for its own.
    int const line_groups = Lines > 1 ? 1 : tile.line_groups;
    int const fragments = line_groups * tile.steps() * Lines; // of one warp
    for (int line = threadIdx.x; line < tile.octet_warps * fragments * Octets * 2; line += blockDim.x) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(other + pass.weights + 128 * line));
    }

    int const first_column = WARP % 2 * 16;
    int const octet_warp = tile.octet_warps > 1 ? WARP / 2 : 0;
    int const first_row = tile.octet_warps > 1 ? 0 : WARP / 2 * rows;
    Sums<Octets, rows> sums;
    sums.y = blockIdx.y * tile.rows() + first_row;
    sums.x = blockIdx.x * NarrowTile::width + first_column + LANE / 4;
    sums.channel = first_channel_of(Octets, octet_warp, LANE % 4);
    sums.start(arena, other, pass);

    using Weights = Packed<uint2, Octets>;
    auto const* weights = AT(Weights const, other, pass.weights) + octet_warp * fragments * warp_size + LANE;
    int const first_octet = (first_column + LANE % 16) * tile.stride.width * tile.octets;
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    for (int group = 0; group < line_groups; ++group) {
        unsigned const top = shared_address(shared + (first_row * Stride + group) * tile.line_pitch);
#pragma unroll 2
        for (int step = 0; step < tile.steps(); ++step, weights += Lines * warp_size) {
            int const octet = min(2 * step + LANE / 16, tile.line_octets - 1); // one beyond them has no weight
            sums.template add<Lines, Stride>(top + 16 * tile.place(first_octet + octet), 16 * tile.line_pitch, weights);
        }
    }
    return sums;
}

template <int Octets, int Rows>
DEVICE void store_activated(char* arena, NarrowPass const& pass, Sums<Octets, Rows> const& sums)
{
    Nonlinearity const& f = pass.epilogue.nonlinearity;
    if (f.gates == 0 && f.slope == 1 && f.offset == 0) { // it only clamps, as most do
        __half2 const low = __float2half2_rn(f.low);
        __half2 const high = __float2half2_rn(f.high);
        sums.store(arena, pass.epilogue.output,
                   [&](float a, float b) { return __hmin2_nan(__hmax2_nan(__floats2half2_rn(a, b), low), high); });
    } else {
        sums.store(arena, pass.epilogue.output,
                   [&](float a, float b) { return __floats2half2_rn(activate(f, a), activate(f, b)); });
    }
}

} // namespace wirespeed::gpu
