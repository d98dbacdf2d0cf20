#pragma once

#include "runtime/rules.hpp"

namespace wirespeed::rules {

WIRESPEED_RULE RowReport first_report(int source_row)
{
    RowReport const report = {0.F, source_row >= 0 ? row_live : row_absent, 0, 0, 0, 0.F};
    return report;
}

/// One word of a row's mask of `cells`, which are ticks or slices. A cell is masked if a span covers any of it.
/// \param cells_per_period, ticks_per_period  so many cells last as long as so many recorded ticks
WIRESPEED_RULE unsigned masked_word(WIRESPEED_GLOBAL TickSpan const* spans, int count, int word, int cells,
                                    int cells_per_period, int ticks_per_period)
{
    int const width = clamped(cells - 32 * word, 0, 32);
    unsigned bits = 0;
    for (int index = 0; index < count; ++index) {
        int const first = spans[index].first * cells_per_period / ticks_per_period;
        int const end = (spans[index].end * cells_per_period + ticks_per_period - 1) / ticks_per_period;
        int const low = clamped(first - 32 * word, 0, width);
        int const high = clamped(end - 32 * word, 0, width);
        bits |= low < high ? 0xFFFFFFFFU >> (32 - high + low) << low : 0U;
    }
    return bits;
}

/// The report of a live row that is masked in part. Its noise is judged from the slices that are left, so there must
/// be 64 of those; a short frame has to make do with an eighth of what it has.
WIRESPEED_RULE RowReport masked_report(int masked_ticks, int masked_slices, int slices)
{
    int const left = slices - masked_slices;
    bool const is_enough = left >= 64 || (left > 0 && 8 * left >= slices);
    RowReport const report = {
        0.F, is_enough ? row_live : row_masked, is_enough ? masked_ticks : 0, is_enough ? masked_slices : 0, 0, 0.F};
    return report;
}

} // namespace wirespeed::rules
