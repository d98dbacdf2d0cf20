#include "backend/cuda/block.cuh"
#include "backend/cuda/octet.cuh"

#include <algorithm>

namespace wirespeed::cuda {
namespace {

/// Blocks that share an image. Their sums are added in a fixed order, so the result repeats to the bit.
constexpr int part_count = 1024;

/// Sums are taken about a pixel in the middle, or a mean far from zero would drown the variance in rounding.
template <class T>
__device__ T const* pivot_pixel(T const* arena, PlacedTensor const& image)
{
    return arena + image.at(image.extent.height / 2, image.extent.width / 2);
}

/// A block is (octets, pixels). It writes its sum and its sum of squares to `moments`, which is [channel][part].
template <class T>
__global__ void sum_part(T const* arena, PlacedTensor image, float2* moments)
{
    __shared__ float2 partial[block_size][octet_size];
    int const channel = (blockIdx.y * blockDim.x + threadIdx.x) * octet_size;
    bool const exists = channel < image.channels;
    Octet sums{};
    Octet squares{};
    if (exists) {
        Octet const pivot = load_octet(pivot_pixel(arena, image) + channel);
        for (std::size_t pixel = blockIdx.x * blockDim.y + threadIdx.y; pixel < image.extent.area();
             pixel += part_count * blockDim.y) {
            Octet const values = load_octet(arena + image.offset + pixel * image.channels + channel);
            Octet const excess = Octet::of([&](int lane) { return values[lane] - pivot[lane]; });
            sums = Octet::of([&](int lane) { return sums[lane] + excess[lane]; });
            squares = Octet::of([&](int lane) { return squares[lane] + excess[lane] * excess[lane]; });
        }
    }
#pragma unroll
    for (int lane = 0; lane < octet_size; ++lane) {
        partial[threadIdx.y * blockDim.x + threadIdx.x][lane] = {sums[lane], squares[lane]};
    }
    __syncthreads();
    if (int const lane = threadIdx.y; exists && lane < octet_size) {
        float2 total{};
        for (int pixel = 0; pixel < blockDim.y; ++pixel) {
            float2 const share = partial[pixel * blockDim.x + threadIdx.x][lane];
            total = {total.x + share.x, total.y + share.y};
        }
        moments[(channel + lane) * part_count + blockIdx.x] = total;
    }
}

/// The mean and the variance of this block's channel.
template <class T>
__device__ float2 channel_moments(T const* arena, PlacedTensor const& image, float2 const* moments)
{
    int const channel = blockIdx.x;
    float2 total{};
    for (int part = threadIdx.x; part < part_count; part += block_size) {
        float2 const share = moments[channel * part_count + part];
        total = {total.x + share.x, total.y + share.y};
    }
    auto const pixels = static_cast<float>(image.extent.area());
    float const excess = block_sum(total.x) / pixels;
    return {static_cast<float>(pivot_pixel(arena, image)[channel]) + excess,
            fmaxf(block_sum(total.y) / pixels - excess * excess, 0)};
}

template <class T>
__global__ void finish_mean(T* arena, PlacedTensor image, float2 const* moments, PlacedTensor result)
{
    if (float const mean = channel_moments(arena, image, moments).x; threadIdx.x == 0) {
        arena[result.offset + blockIdx.x] = static_cast<T>(mean);
    }
}

template <class T>
__global__ void finish_channel(T const* arena, PlacedTensor image, float2 const* moments, AffineView learnt,
                               float epsilon, AffineView result)
{
    int const channel = blockIdx.x;
    auto const [mean, variance] = channel_moments(arena, image, moments);
    if (threadIdx.x == 0) {

        float const scale = learnt.scale[channel] / sqrtf(variance + epsilon);
        result.scale[channel] = scale;
        result.shift[channel] = learnt.shift[channel] - scale * mean;
    }
}

float2 const* sum_parts(cudaStream_t stream, Arena arena, PlacedTensor image, void* scratch)
{
    int const octets = image.channels / octet_size;
    int const octets_per_block = std::min(octets, block_size / octet_size);
    dim3 const block(octets_per_block, block_size / octets_per_block);
    dim3 const grid(part_count, divide_up(octets, octets_per_block));
    auto* const moments = static_cast<float2*>(scratch);
    with_elements(arena, [&](auto* data) { sum_part<<<grid, block, 0, stream>>>(data, image, moments); });
    return moments;
}

} // namespace

std::size_t moments_size(int channels)
{
    return sizeof(float2) * part_count * channels;
}

void measure_image(cudaStream_t stream, Arena arena, PlacedTensor image, AffineView learnt, float epsilon,
                   void* scratch, AffineView result)
{
    float2 const* const moments = sum_parts(stream, arena, image, scratch);
    with_elements(arena, [&](auto* data) {
        finish_channel<<<image.channels, block_size, 0, stream>>>(data, image, moments, learnt, epsilon, result);
    });
}

void average_image(cudaStream_t stream, Arena arena, PlacedTensor image, void* scratch, PlacedTensor result)
{
    float2 const* const moments = sum_parts(stream, arena, image, scratch);
    with_elements(arena, [&](auto* data) {
        finish_mean<<<image.channels, block_size, 0, stream>>>(data, image, moments, result);
    });
}

} // namespace wirespeed::cuda
