#pragma once

#include "core/arithmetic.hpp"

#include <array>
#include <compare>
#include <cstdint>
#include <string_view>

/// The grid that every layer shares: three planes, and time cut into slices.
namespace wirespeed {

inline constexpr int plane_count = 3;
inline constexpr std::array<std::string_view, plane_count> plane_names = {"U", "V", "W"};

template <class T>
using PerPlane = std::array<T, plane_count>;

/// ROIs are found in slices. The last slice of a frame may reach beyond it.
inline constexpr int ticks_per_slice = 4;

constexpr int slice_count(int ticks)
{
    return divide_up(ticks, ticks_per_slice);
}

/// So many ticks as they were recorded last as long as so many as they are processed: 125 of 512 ns, 128 of 500 ns.
struct TickRatio {
    int recorded = 1;
    int processed = 1; ///< a divisor of `granule_ticks`

    /// The processed ticks that begin within so many recorded ones, less any that is not whole.
    constexpr std::int64_t of(std::int64_t ticks) const { return ticks * processed / recorded; }
    /// A recorded tick over a processed one.
    constexpr double stretch() const { return static_cast<double>(processed) / recorded; }
    auto operator<=>(TickRatio const&) const = default;
};

/// Processed ticks after which the recorded ticks, the slices and the words of a mask all line up again.
inline constexpr int granule_ticks = 128;

/// How the ticks of a slice become one value.
enum class Rebin {
    mean,
    maximum,
    spectral, ///< the value at its first tick, once frequencies above the slices' Nyquist are cut from the frame
};

/// Masks are packed along time: slice j of a row is bit j % 32 of word j / 32. Bits past the last slice are zero.
using MaskWord = std::uint32_t;
inline constexpr int slices_per_word = 32;

constexpr int word_count(int slices)
{
    return divide_up(slices, slices_per_word);
}

} // namespace wirespeed
