#pragma once

#include "core/frame.hpp"
#include "core/matrix.hpp"
#include "core/simd.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

/// Makes rows of samples whose ticks do not lie side by side, as in Fortran order.
namespace wirespeed::steps {

inline constexpr int tile_rows = 8;
inline constexpr int tile_ticks = 32;

template <class T>
struct GatheredRow {
    T const* source; ///< its first tick
    T* target;
    bool starts_tile = false; ///< whether its source has those of the next seven rows beside it
};

/// In the order of their sources. Absent rows are left out.
template <class T>
std::vector<GatheredRow<T>> list_gathered_rows(T const* samples, std::ptrdiff_t row_stride,
                                               std::span<int const> source_rows, MatrixView<T> targets)
{
    std::vector<GatheredRow<T>> rows;
    for (int row = 0; row < std::ssize(source_rows); ++row) {
        if (source_rows[row] >= 0) {
            rows.push_back({samples + source_rows[row] * row_stride, targets[row].data()});
        }
    }
    std::ranges::sort(rows, {}, &GatheredRow<T>::source);
    for (int row = 0, run = 0; row < std::ssize(rows); ++row) {
        run = row > 0 && rows[row].source - rows[row - 1].source == 1 ? run + 1 : 1;
        if (run >= tile_rows) {
            rows[row + 1 - tile_rows].starts_tile = true;
        }
    }
    return rows;
}

template <class T>
void gather_tile(GatheredRow<T> const* rows, std::ptrdiff_t tick_stride, int first_tick)
{
    std::array<T, std::size_t{tile_ticks} * tile_rows> tile;
    for (std::ptrdiff_t tick = 0; tick < tile_ticks; ++tick) {
        std::memcpy(&tile[tick * tile_rows], rows->source + (first_tick + tick) * tick_stride, sizeof(T) * tile_rows);
    }
    std::array<std::array<T, tile_ticks>, tile_rows> turned;
    for (int tick = 0; tick < tile_ticks; ++tick) {
        for (int row = 0; row < tile_rows; ++row) {
            turned[row][tick] = tile[tick * tile_rows + row];
        }
    }
    for (int row = 0; row < tile_rows; ++row) {
        std::memcpy(rows[row].target + first_tick, turned[row].data(), sizeof turned[row]);
    }
}

/// \param source_rows  for each of `targets`, its row of `adc`; one below zero is left as it is
template <class T>
WIRESPEED_VECTORISED void gather_rows(T const* samples, Samples const& adc, std::span<int const> source_rows,
                                      MatrixView<T> targets)
{
    std::vector<GatheredRow<T>> const rows = list_gathered_rows(samples, adc.row_stride, source_rows, targets);
    for (int first = 0; first < adc.ticks && !rows.empty(); first += tile_ticks) {
        int const end = std::min(first + tile_ticks, adc.ticks);
        for (int tick = end; tick < std::min(end + tile_ticks, adc.ticks); ++tick) { // each is in another page
            for (std::size_t const row : {std::size_t{0}, rows.size() / 2, rows.size() - 1}) {
                __builtin_prefetch(rows[row].source + tick * adc.tick_stride, 0, 2);
            }
        }
        for (std::size_t row = 0; row < rows.size(); ++row) {
            if (rows[row].starts_tile && end - first == tile_ticks) {
                gather_tile(&rows[row], adc.tick_stride, first);
                row += tile_rows - 1;
                continue;
            }
            for (int tick = first; tick < end; ++tick) {
                rows[row].target[tick] = rows[row].source[tick * adc.tick_stride];
            }
        }
    }
}

} // namespace wirespeed::steps
