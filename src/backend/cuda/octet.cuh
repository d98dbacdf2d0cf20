#pragma once

#include "backend/cuda/kernels.hpp"
#include "backend/rules.hpp"

#include <cuda_fp16.h>

/// Reading and writing a network's tensors, eight channels of a pixel at a time.
namespace wirespeed::cuda {

inline constexpr int octet_size = Arena::channel_multiple;

struct Octet {
    float values[octet_size];

    /// The octet of `rule(lane)`.
    template <class Rule>
    static __device__ Octet of(Rule rule)
    {
        Octet octet;
#pragma unroll
        for (int lane = 0; lane < octet_size; ++lane) {
            octet.values[lane] = rule(lane);
        }
        return octet;
    }

    __device__ float operator[](int lane) const { return values[lane]; }
};

template <class T>
struct alignas(16) StoredOctet {
    T values[octet_size];
};

template <class T>
__device__ Octet load_octet(T const* address)
{
    StoredOctet<T> stored;
#pragma unroll
    for (int part = 0; part < sizeof stored / sizeof(uint4); ++part) {
        reinterpret_cast<uint4*>(&stored)[part] = reinterpret_cast<uint4 const*>(address)[part];
    }
    return Octet::of([&](int lane) { return static_cast<float>(stored.values[lane]); });
}

template <class T>
__device__ void store_octet(T* address, Octet const& octet)
{
    StoredOctet<T> stored;
#pragma unroll
    for (int lane = 0; lane < octet_size; ++lane) {
        stored.values[lane] = static_cast<T>(octet[lane]);
    }
#pragma unroll
    for (int part = 0; part < sizeof stored / sizeof(uint4); ++part) {
        reinterpret_cast<uint4*>(address)[part] = reinterpret_cast<uint4 const*>(&stored)[part];
    }
}

/// Channels from `channel` onwards of pixel (y, x), as a step sees it.
template <class T>
__device__ Octet read_source(T const* arena, PlacedSource const& source, int y, int x, int channel)
{
    y -= source.shift.height;
    x -= source.shift.width;
    if (y < 0 || y >= source.resampled.height || x < 0 || x >= source.resampled.width) {
        return {};
    }
    Extent const stored = source.whole;
    auto const pixel = [&](int row, int column) { return load_octet(arena + source.at(row, column) + channel); };
    if (source.resampling == Resampling::none) {
        return pixel(y, x);
    }
    if (source.resampling == Resampling::nearest) {
        return pixel(rules::nearest_pixel(y, stored.height, source.resampled.height),
                     rules::nearest_pixel(x, stored.width, source.resampled.width));
    }
    bool const pools = source.resampling == Resampling::max_pool;
    bool const corners = source.resampling == Resampling::bilinear_corners;
    rules::Tap const down =
        pools ? rules::Tap{2 * y, 2 * y + 1} : rules::linear_tap(y, stored.height, source.resampled.height, corners);
    rules::Tap const across =
        pools ? rules::Tap{2 * x, 2 * x + 1} : rules::linear_tap(x, stored.width, source.resampled.width, corners);
    Octet const a = pixel(down.low, across.low);
    Octet const b = pixel(down.low, across.high);
    Octet const c = pixel(down.high, across.low);
    Octet const d = pixel(down.high, across.high);
    if (pools) {
        return Octet::of([&](int lane) { return fmaxf(fmaxf(a[lane], b[lane]), fmaxf(c[lane], d[lane])); });
    }
    return Octet::of([&](int lane) {
        return rules::blended(rules::blended(a[lane], b[lane], across.weight),
                              rules::blended(c[lane], d[lane], across.weight), down.weight);
    });
}

/// The pixel that a step sees at (y, x), in a source that is at most enlarged by repeating pixels. Null for zeros.
template <class T>
__device__ T const* find_pixel(T const* arena, PlacedSource const& source, int y, int x)
{
    y -= source.shift.height;
    x -= source.shift.width;
    if (y < 0 || y >= source.resampled.height || x < 0 || x >= source.resampled.width) {
        return nullptr;
    }
    if (source.resampling == Resampling::nearest) {
        y = rules::nearest_pixel(y, source.whole.height, source.resampled.height);
        x = rules::nearest_pixel(x, source.whole.width, source.resampled.width);
    }
    return arena + source.at(y, x);
}

/// Calls `launch(data)`, with the arena as a pointer to its real type.
template <class Launch>
void with_elements(Arena arena, Launch const& launch)
{
    arena.is_half ? launch(static_cast<__half*>(arena.data)) : launch(static_cast<float*>(arena.data));
}

} // namespace wirespeed::cuda
