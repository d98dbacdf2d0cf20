#pragma once

#include <bit>
#include <cstdint>

namespace wirespeed::cpu {

/// The upper half of a float's bits.
using Bfloat = std::uint16_t;

inline Bfloat to_bfloat(float value)
{
    auto const bits = std::bit_cast<std::uint32_t>(value);
    return static_cast<Bfloat>((bits + 0x7FFFU + (bits >> 16U & 1U)) >> 16U); // to the nearest, or else the even
}

inline float from_bfloat(Bfloat value)
{
    return std::bit_cast<float>(std::uint32_t{value} << 16U);
}

} // namespace wirespeed::cpu
