#define WIRESPEED_ELEMENT __half

#include "core/arithmetic.hpp"
#include "runtime/cuda/narrow_tile.hpp"
#include "runtime/gpu/kernels/octet.cl"

#include <cuda_pipeline.h>

#include <bit>

namespace wirespeed::cuda {
namespace {

using namespace gpu;

/// Divides numbers below 2^15, faster than the card's general division.
struct Divisor {
    __device__ explicit Divisor(int value) : reciprocal(0x7FFFFFFFU / value + 1) {}
    __device__ int divide(int number) const { return __umulhi(2 * number, reciprocal); }

    unsigned reciprocal;
};

/// Starts to bring one source's share of the block's input into `input`, in shared memory.
__device__ void fetch(char* arena, NarrowPass const& pass, Source const& source, int first_octet, uint4* input)
{
    NarrowTile const& tile = pass.tile;
    int const top = blockIdx.y * tile.rows * tile.stride.height - tile.padding.height;
    int const left = blockIdx.x * NarrowTile::width * tile.stride.width - tile.padding.width;
    int const octets = source.tensor.channels / octet_size;
    Divisor const by_octets(octets);
    Divisor const by_width(tile.input.width);
    for (int index = threadIdx.x; index < tile.input.height * tile.input.width * octets; index += blockDim.x) {
        int const pixel = by_octets.divide(index);
        int const octet = index - pixel * octets;
        int const line = by_width.divide(pixel);
        int const column = pixel - line * tile.input.width;
        int const y = top + line;
        int const x = left + column;
        uint4* const target = input + tile.place(first_octet + octet, line, column);
        if (y < 0 || y >= pass.extent.height || x < 0 || x >= pass.extent.width) {
            *target = {};
        } else if (source.resampling != as_stored) {
            store_eight(read_source(arena, source, y, x, octet * octet_size).lanes, reinterpret_cast<__half*>(target));
        } else if (lies_in(source, y, x)) {
            __pipeline_memcpy_async(target, seen_pixel(arena, source, y, x) + octet * octet_size, sizeof(uint4));
        } else {
            *target = {};
        }
    }
}

/// Sixteen pixels by two octets, as an A operand. Each lane names one pixel's octet.
__device__ uint4 load_fragment(uint4 const* pixels)
{
    uint4 a;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a.x), "=r"(a.y), "=r"(a.z), "=r"(a.w)
                 : "r"(static_cast<unsigned>(__cvta_generic_to_shared(pixels))));
    return a;
}

/// sum += a b. The first two sums are of the pixel lane / 4, the others of the one eight further on.
__device__ void multiply_add(float4& sum, uint4 a, uint2 b)
{
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
        "%3};"
        : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

/// Stores this thread's channels of one pixel; `sum(product)` gives two of them.
template <int OutOctets, class Sum>
__device__ void store_pixel(char* arena, NarrowPass const& pass, int y, int x, Sum const& sum)
{
    constexpr int pairs = pairs_per_run(OutOctets);
    struct alignas(pairs * sizeof(__half2)) Run {
        __half2 values[pairs];
    };
    bool const adds = pass.epilogue.combination == adds_addend && lies_in(pass.epilogue.addend, y, x);
    __half const* const addend = adds ? seen_pixel(arena, pass.epilogue.addend, y, x) : nullptr;
#pragma unroll
    for (int first = 0; first < OutOctets; first += pairs) {
        int const channel = channel_of(OutOctets, first, threadIdx.x % 4);
        if (channel < pass.epilogue.output.channels) {
            Run run = addend != nullptr ? *reinterpret_cast<Run const*>(addend + channel) : Run{};
#pragma unroll
            for (int pair = 0; pair < pairs; ++pair) {
                float2 const own = sum(first + pair);
                float2 const added = __half22float2(run.values[pair]);

                run.values[pair] = __floats2half2_rn(activate(pass.epilogue.nonlinearity, own.x + added.x),
                                                     activate(pass.epilogue.nonlinearity, own.y + added.y));
            }
            *reinterpret_cast<Run*>(pixel_of(arena, pass.epilogue.output, y, x) + channel) = run;
        }
    }
}

template <int OutOctets>
__global__ __launch_bounds__(NarrowTile::most_rows* warp_size,
                             2) void convolve_tile(char* arena, __grid_constant__ NarrowPass const pass)
{
    auto* const input = reinterpret_cast<uint4*>(shared);
    for (int source = 0, octet = 0; source < pass.source_count; ++source) {
        fetch(arena, pass, pass.sources[source], octet, input);
        octet += pass.sources[source].tensor.channels / octet_size;
    }
    __pipeline_commit();

    int const lane = threadIdx.x % warp_size;
    int const row = threadIdx.x / warp_size;
    float4 sums[2][OutOctets];
#pragma unroll
    for (int product = 0; product < OutOctets; ++product) {
        int const channel = channel_of(OutOctets, product, lane % 4);
        float2 const bias = channel < pass.epilogue.output.channels
                                ? __ldg(reinterpret_cast<float2 const*>(pass.bias + channel))
                                : float2{};
        sums[0][product] = sums[1][product] = {bias.x, bias.y, bias.x, bias.y};
    }
    __pipeline_wait_prior(0);
    __syncthreads();

    int const y = blockIdx.y * pass.tile.rows + row;
    if (y >= pass.epilogue.output.height) {
        return;
    }
    uint4 const* const own = input + row * pass.tile.stride.height * pass.tile.line_pitch + lane % 16;
#pragma unroll 3
    for (int step = 0; step < pass.tile.steps; ++step) {
        uint4 const* const pixels = own + __ldg(&pass.places[2 * step + lane / 16]);
        uint4 const left = load_fragment(pixels);
        uint4 const right = load_fragment(pixels + 16);
#pragma unroll
        for (int product = 0; product < OutOctets; ++product) {
            uint2 const weights = __ldg(&pass.weights[(step * OutOctets + product) * warp_size + lane]);
            multiply_add(sums[0][product], left, weights);
            multiply_add(sums[1][product], right, weights);
        }
    }

#pragma unroll
    for (int eighth = 0; eighth < 4; ++eighth) {
        if (int const x = blockIdx.x * NarrowTile::width + 8 * eighth + lane / 4; x < pass.epilogue.output.width) {
            store_pixel<OutOctets>(arena, pass, y, x, [&](int product) {
                float4 const sum = sums[eighth / 2][product];
                return eighth % 2 == 0 ? float2{sum.x, sum.y} : float2{sum.z, sum.w};
            });
        }
    }
}

} // namespace

void convolve_narrow(cudaStream_t stream, void* arena, NarrowPass const& pass)
{
    constexpr std::array kernels = {convolve_tile<1>, convolve_tile<2>, convolve_tile<4>, convolve_tile<8>};
    NarrowTile const& tile = pass.tile;
    dim3 const grid(divide_up(pass.epilogue.output.width, NarrowTile::width),
                    divide_up(pass.epilogue.output.height, tile.rows));
    kernels.at(
        std::countr_zero<unsigned>(tile.out_octets))<<<grid, tile.rows * warp_size, tile.shared_bytes(), stream>>>(
        static_cast<char*>(arena), pass);
}

} // namespace wirespeed::cuda
