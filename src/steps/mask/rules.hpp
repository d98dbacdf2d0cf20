#pragma once

#include "runtime/rules.hpp"

namespace wirespeed::rules {

WIRESPEED_RULE RowReport first_report(int source_row)
{
    RowReport const report = {
        0.F, source_row >= 0 ? row_live : row_absent, 0, 0, 0, 0.F, 0.F, 0.F, 0.F, 0.F, 0, 0, 0, 0, 0};
    return report;
}

/// One word of a row's mask of `cells`, which are ticks or slices. A cell is masked if the span covers any of it.
/// \param cells_per_period, ticks_per_period  so many cells last as long as so many recorded ticks
WIRESPEED_RULE unsigned span_bits(TickSpan span, int word, int cells, int cells_per_period, int ticks_per_period)
{
    int const width = clamped(cells - 32 * word, 0, 32);
    int const first = span.first * cells_per_period / ticks_per_period;
    int const end = (span.end * cells_per_period + ticks_per_period - 1) / ticks_per_period;
    int const low = clamped(first - 32 * word, 0, width);
    int const high = clamped(end - 32 * word, 0, width);
    return low < high ? 0xFFFFFFFFU >> (32 - high + low) << low : 0U;
}

/// The same for several spans.
WIRESPEED_RULE unsigned masked_word(WIRESPEED_GLOBAL TickSpan const* spans, int count, int word, int cells,
                                    int cells_per_period, int ticks_per_period)
{
    unsigned bits = 0;
    for (int index = 0; index < count; ++index) {
        bits |= span_bits(spans[index], word, cells, cells_per_period, ticks_per_period);
    }
    return bits;
}

/// Notes how much of a live row is masked. Its noise is judged from the slices that are left, so there must be 64 of
/// those; a short frame has to make do with an eighth of what it has.
WIRESPEED_RULE void note_masked(WIRESPEED_GLOBAL RowReport* report, int masked_ticks, int masked_slices, int slices)
{
    int const left = slices - masked_slices;
    bool const is_enough = left >= 64 || (left > 0 && 8 * left >= slices);
    report->status = is_enough ? row_live : row_masked;
    report->masked_ticks = is_enough ? masked_ticks : 0;
    report->masked_slices = is_enough ? masked_slices : 0;
}

} // namespace wirespeed::rules
