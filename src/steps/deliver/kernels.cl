#pragma once

#include "steps/deliver/arguments.hpp"
#include "steps/rois/kernels.cl"

namespace wirespeed::gpu {

enum {
    couriers = block_size < 32 ? block_size : 32, ///< threads that share a row
    report_words = sizeof(RowReport) / sizeof(int),
};

/// The row at a position of the result, counted from the plane's first. It may be another plane's.
DEVICE int ordered_row(Memory arena, DeliveryPass pass, int position)
{
    return AT(int, arena, pass.frame.row_order)[position] - pass.first_row;
}

DEVICE bool is_in_plane(Memory arena, DeliveryPass pass, int position)
{
    return (unsigned)ordered_row(arena, pass, position) < (unsigned)pass.charge.rows;
}

DEVICE ResultTotals with_row(ResultTotals totals, RoiCounts row)
{
    ResultTotals const more = {totals.rois + row.rois, totals.samples + row.ticks};
    return more;
}

DEVICE ResultTotals block_totals(LOCAL Reduction* reduction, ResultTotals own)
{
    own.rois = block_count(reduction, own.rois).total;
    BARRIER();
    own.samples = block_count(reduction, own.samples).total;
    BARRIER();
    return own;
}

/// \param start  among `samples`, which begin at the start of a cache line
DEVICE void send_samples(GLOBAL float const* charge, int count, GLOBAL float* samples, int start)
{
    int const skipped = start % 32; // so that whole lines cross the bus
    FOR_LOADED(12, float, value, index, THREAD % couriers, count > 0 ? skipped + count : 0, couriers,
               charge[max(index - skipped, 0)], {
                   if (index >= skipped) {
                       samples[start + index - skipped] = value;
                   }
               });
}

/// A Roi is three words, and a thread writes one at a time.
DEVICE void send_rois(Memory arena, DeliveryPass pass, int row, int position, GLOBAL int* words)
{
    for (int word = THREAD % couriers; word < 3 * counts_of(arena, pass.lists, row).rois; word += couriers) {
        ListedRoi const roi = ROW(ListedRoi, arena, pass.lists.rois, row)[word / 3];
        int const first = roi.first * ticks_per_slice;
        int const end = min(roi.end * ticks_per_slice, pass.charge.columns);
        words[word] = word % 3 == 0 ? position : (word % 3 == 1 ? first : end - first);
    }
}

DEVICE void send_report(Memory arena, DeliveryPass pass, int row, Memory result)
{
    GLOBAL RowReport const* const report = report_of(arena, pass.masks, row);
    for (int word = THREAD % couriers; word < report_words; word += couriers) {
        AT(int, result, pass.reports_place)
        [(pass.first_row + row) * report_words + word] = ((GLOBAL int const*)report)[word];
    }
    int const segments = pass.masks.findings.columns;
    for (int segment = THREAD % couriers; report->faults > 0 && segment < segments; segment += couriers) {
        AT(unsigned short, result, pass.findings_place)
        [(pass.first_row + row) * segments + segment] = findings_of(arena, pass.masks, row)[segment];
    }
}

/// A block takes those rows at a few positions of the result that are in the plane.
KERNEL(deliver_rows)
{
    SHARED Reduction reduction;
    SHARED RoiCounts own[delivered_rows];
    int const first = BLOCK_X * delivered_rows;
    int const end = min(first + (int)delivered_rows, args.anode_rows);
    bool has_work = false;
    FOR_UNROLLED (int index = 0; index < delivered_rows; ++index) {
        has_work |= is_in_plane(arena, args, min(first + index, end - 1));
    }
    if (!has_work) {
        return;
    }
    ResultTotals totals = {0, 0};
    ResultTotals before = {0, 0};
    FOR_LOADED(10, RoiCounts, counts, position, THREAD, args.anode_rows, block_size,
               counts_of(arena, args.lists, ordered_row(arena, args, position)), {
                   totals = with_row(totals, counts);
                   before = position < first ? with_row(before, counts) : before;
                   if (position >= first && position < end) {
                       own[position - first] = counts;
                   }
               });
    totals = block_totals(&reduction, totals);
    before = block_totals(&reduction, before);

    Memory const result = other + AT(FrameHeader, arena, args.frame.header)->result;
    GLOBAL float* const samples = AT(float, result, args.charge_place);
    for (int position = first; position < end; before = with_row(before, own[position++ - first])) {
        if (position % (block_size / couriers) != THREAD / couriers || !is_in_plane(arena, args, position)) {
            continue;
        }
        int const row = ordered_row(arena, args, position);
        send_samples(ROW(float, arena, args.charge, row), own[position - first].ticks, samples,
                     args.output * totals.samples + before.samples);
        if (args.output + 1 == args.outputs) {
            send_rois(arena, args, row, position,
                      (GLOBAL int*)(samples + args.outputs * totals.samples) + 3 * before.rois);
            send_report(arena, args, row, result);
        }
        if (position == 0 && THREAD == 0) {
            *AT(ResultTotals, result, 0) = totals;
        }
    }
}

} // namespace wirespeed::gpu
