#pragma once

#include "runtime/gpu/kernels/block.cl"
#include "steps/mask/arguments.hpp"
#include "steps/mask/rules.hpp"

namespace wirespeed::gpu {

// These five are for the later steps' kernels, as PlaneMasks is for their loops.

DEVICE GLOBAL RowReport* report_of(Memory arena, RowMasks masks, int row)
{
    return AT(RowReport, arena, masks.reports) + row;
}

/// False for a negative row, which tables have where there is none.
DEVICE bool is_live(Memory arena, RowMasks masks, int row)
{
    return row >= 0 && report_of(arena, masks, row)->status == row_live;
}

DEVICE GLOBAL unsigned const* masked_ticks_of(Memory arena, RowMasks masks, int row)
{
    return report_of(arena, masks, row)->masked_ticks > 0 ? ROW(unsigned, arena, masks.ticks, row) : 0;
}

DEVICE GLOBAL unsigned const* masked_slices_of(Memory arena, RowMasks masks, int row)
{
    return report_of(arena, masks, row)->masked_ticks > 0 ? ROW(unsigned, arena, masks.slices, row) : 0;
}

DEVICE GLOBAL unsigned short* findings_of(Memory arena, RowMasks masks, int row)
{
    return ROW(unsigned short, arena, masks.findings, row);
}

/// It clears the findings too. Their rows follow one another with no gap.
KERNEL(start_reports)
{
    int const first = BLOCK_X * started_rows;
    int const rows = min(args.rows - first, (int)started_rows);
    if (THREAD < rows) {
        *report_of(arena, args.masks, first + THREAD) =
            first_report(AT(int, arena, args.lists.source_rows)[first + THREAD]);
    }
    for (int index = THREAD; index < rows * args.masks.findings.columns; index += block_size) {
        findings_of(arena, args.masks, first)[index] = found_nothing;
    }
}

/// Writes this thread's share of a row's words, and returns how many of their bits are set.
DEVICE int mark_words(GLOBAL unsigned* words, GLOBAL TickSpan const* spans, int count, int cells, int cells_per_period,
                      int ticks_per_period)
{
    int marked = 0;
    for (int word = THREAD; count > 0 && word * 32 < cells; word += block_size) {
        words[word] = masked_word(spans, count, word, cells, cells_per_period, ticks_per_period);
        marked += (int)count_bits(words[word]);
    }
    return marked;
}

/// A block for each row.
KERNEL(mark_spans)
{
    SHARED Reduction reduction;
    GLOBAL int const* const starts = AT(int, arena, args.lists.span_starts) + BLOCK_X;
    GLOBAL TickSpan const* const spans = AT(TickSpan, arena, args.lists.spans) + starts[0];
    int const count = starts[1] - starts[0];
    int ticks = mark_words(ROW(unsigned, arena, args.masks.ticks, BLOCK_X), spans, count, args.recorded_ticks, 1, 1);
    int slices = mark_words(ROW(unsigned, arena, args.masks.slices, BLOCK_X), spans, count, args.slices,
                            args.slices_per_period, args.ticks_per_period);
    ticks = block_count(&reduction, ticks).total;
    slices = block_count(&reduction, slices).total;
    if (THREAD == 0 && count > 0 && is_live(arena, args.masks, BLOCK_X)) {
        note_masked(report_of(arena, args.masks, BLOCK_X), ticks, slices, args.slices);
    }
}

} // namespace wirespeed::gpu
