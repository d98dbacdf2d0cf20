#pragma once

#include "backend/rules.hpp"
#include "core/grid.hpp"

#include <algorithm>
#include <span>

/// Rows of packed masks, on the host.
namespace wirespeed {

inline bool is_lit(std::span<MaskWord const> row, int slice)
{
    return (row[slice / slices_per_word] >> (slice % slices_per_word) & 1U) != 0;
}

/// Fills `row` with `lit(slice)` for each of `slices`.
template <class Lit>
void pack_row(std::span<MaskWord> row, int slices, Lit const& lit)
{
    for (int word = 0; word < word_count(slices); ++word) {
        int const first = word * slices_per_word;
        int const count = std::min(slices_per_word, slices - first);
        MaskWord bits = 0;
        for (int bit = 0; bit < count; ++bit) {
            bits |= static_cast<MaskWord>(lit(first + bit)) << bit;
        }
        row[word] = bits;
    }
}

/// Calls `use(first_tick, end_tick)` for each run of lit slices, cut off at the end of the frame.
template <class Use>
void for_each_roi(std::span<MaskWord const> row, int ticks, Use const& use)
{
    int const slices = slice_count(ticks);
    for (int first = 0, end = 0; (first = rules::next_slice(row.data(), slices, end, true)) < slices;) {
        end = rules::next_slice(row.data(), slices, first, false);
        use(first * ticks_per_slice, std::min(end * ticks_per_slice, ticks));
    }
}

} // namespace wirespeed
