#pragma once

#include "core/grid.hpp"
#include "runtime/rules.hpp"

#include <algorithm>
#include <bit>
#include <span>

/// Rows of packed masks, on the host.
namespace wirespeed {

/// Sets each of `values` whose bit is set in `masked`, which may be null.
/// \param first  the bit of the first value
inline void fill_masked(std::span<float> values, MaskWord const* masked, float filler, int first = 0)
{
    for (int index = 0; masked != nullptr && index < std::ssize(values); ++index) {
        values[index] = rules::is_set(masked, first + index) ? filler : values[index];
    }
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
    int first = -1; // of the open run
    MaskWord carry = 0;
    for (int word = 0; word < word_count(slice_count(ticks)); ++word) {
        for (MaskWord edges = row[word] ^ (row[word] << 1U | carry); edges != 0; edges &= edges - 1) {
            int const tick = (word * slices_per_word + std::countr_zero(edges)) * ticks_per_slice;
            if (first >= 0) {
                use(first, std::min(tick, ticks));
            }
            first = first >= 0 ? -1 : tick;
        }
        carry = row[word] >> (slices_per_word - 1);
    }
    if (first >= 0) {
        use(first, ticks);
    }
}

} // namespace wirespeed
