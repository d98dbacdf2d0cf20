#pragma once

#include "steps/baseline/arguments.hpp"
#include "steps/mask/kernels.cl"

namespace wirespeed::gpu {

// These three are for the later steps' kernels.

DEVICE RowFacts facts_of(Memory other, CentredRows anode, int row)
{
    return AT(RowFacts, other, anode.facts)[row];
}

DEVICE GLOBAL float* centred_row(Memory arena, Memory other, CentredRows anode, int row)
{
    return ROW(float, arena, anode.padded, facts_of(other, anode, row).padded_row);
}

/// Four samples from `tick`, a multiple of four, less `amounts`. Those that are masked or beyond the frame stay zero.
DEVICE float4 less_where_known(float4 samples, float4 amounts, GLOBAL unsigned const* masked, int tick, int ticks)
{
    unsigned const skipped = (masked ? masked[tick / 32] >> (tick % 32) : 0U) | 15U << min(ticks - tick, 4);
    float4 const rest = {
        (skipped & 1U) != 0 ? 0 : samples.x - amounts.x, (skipped & 2U) != 0 ? 0 : samples.y - amounts.y,
        (skipped & 4U) != 0 ? 0 : samples.z - amounts.z, (skipped & 8U) != 0 ? 0 : samples.w - amounts.w};
    return rest;
}

/// The first that counts and is a NaN or an infinity, or `values.count`.
DEVICE int first_not_finite(LOCAL Reduction* reduction, Values values)
{
    Range range = {values.count, 0};
    for (int index = THREAD; index < values.count; index += block_size) {
        range.low =
            isfinite(value_at(values, index)) || is_set(values.skipped, index) ? range.low : min(range.low, index);
    }
    return block_range(reduction, range).low;
}

/// A block makes one padded row.
DEVICE void centre(Memory arena, Memory other, BaselinePass pass, LOCAL Reduction* reduction,
                   LOCAL Histogram* histogram, int kind)
{
    int const row = AT(int, other, pass.row_of_padded)[BLOCK_X];
    Values samples = values_of(arena, 0, 0, kind, 0);
    int kept = 0;
    if (is_live(arena, pass.masks, row)) {
        Pitched const adc = pass.reordered.rows > 0 ? pass.reordered : AT(FrameHeader, arena, pass.header)->samples;
        samples = values_of(ROW(char, arena, adc, AT(int, arena, pass.source_rows)[row]),
                            masked_ticks_of(arena, pass.masks, row), pass.centred.columns, kind, 0);
        kept = samples.count - report_of(arena, pass.masks, row)->masked_ticks;
    }
    if (kind == of_floats) {
        int const tick = first_not_finite(reduction, samples);
        if (tick < samples.count && THREAD == 0) {
            GLOBAL RowReport* const report = report_of(arena, pass.masks, row);
            report->status = row_not_finite;
            report->bad_tick = tick;
            report->bad_sample = value_at(samples, tick);
        }
        samples.count = tick < samples.count ? 0 : samples.count;
    }

    float const baseline = block_select(reduction, histogram, samples, median_rank(kept));
    if (samples.count > 0 && THREAD == 0) {
        report_of(arena, pass.masks, row)->pedestal = baseline;
    }
    GLOBAL float* const centred = ROW(float, arena, pass.centred, BLOCK_X);
    for (int first = THREAD; first < pass.length; first += 4 * block_size) { // four loads wait together
        float batch[4];
        for (int index = 0, tick = first; index < 4; ++index, tick += block_size) {
            batch[index] = tick < samples.count ? value_at(samples, tick) - baseline : 0;
        }
        for (int index = 0, tick = first; index < 4; ++index, tick += block_size) {
            if (tick < pass.length) {
                centred[tick] = tick < samples.count && is_set(samples.skipped, tick) ? 0 : batch[index];
            }
        }
    }
}

KERNEL(centre_shorts)
{
    SHARED Reduction reduction;
    SHARED Histogram histogram;
    centre(arena, other, args, &reduction, &histogram, of_shorts);
}

KERNEL(centre_floats)
{
    SHARED Reduction reduction;
    SHARED Histogram histogram;
    centre(arena, other, args, &reduction, &histogram, of_floats);
}

} // namespace wirespeed::gpu
