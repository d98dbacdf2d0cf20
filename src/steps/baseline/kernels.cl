#pragma once

#include "steps/baseline/arguments.hpp"
#include "steps/mask/kernels.cl"

namespace wirespeed::gpu {

// These five are for the later steps' kernels.

DEVICE RowFacts facts_of(Memory other, CentredRows anode, int row)
{
    return AT(RowFacts, other, anode.facts)[row];
}

DEVICE GLOBAL float* centred_row(Memory arena, Memory other, CentredRows anode, int row)
{
    return ROW(float, arena, anode.padded, facts_of(other, anode, row).padded_row);
}

/// A bit for each of the four ticks from `tick`, a multiple of four. `masked` may be null.
DEVICE unsigned masked_four(GLOBAL unsigned const* masked, int tick)
{
    return masked ? masked[tick / 32] >> (tick % 32) : 0U;
}

/// Zero for those whose bit is set.
DEVICE float4 less_unless(float4 samples, float4 amounts, unsigned skipped)
{
    float4 const rest = {
        (skipped & 1U) != 0 ? 0 : samples.x - amounts.x, (skipped & 2U) != 0 ? 0 : samples.y - amounts.y,
        (skipped & 4U) != 0 ? 0 : samples.z - amounts.z, (skipped & 8U) != 0 ? 0 : samples.w - amounts.w};
    return rest;
}

/// Four samples from `tick`, less `amounts`. Those that are masked or beyond the frame stay zero.
DEVICE float4 less_where_known(float4 samples, float4 amounts, GLOBAL unsigned const* masked, int tick, int ticks)
{
    return less_unless(samples, amounts, masked_four(masked, tick) | 15U << min(ticks - tick, 4));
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

/// How many fours of a row's samples can be loaded at once.
DEVICE int plain_fours(Values samples, Offset start)
{
    return samples.kind == of_shorts && start % 8 == 0 ? samples.count / 4 : 0;
}

DEVICE void count_code(LOCAL Histogram* histogram, int code, int low)
{
    atomic_add(&histogram->counts[min(max(code - low, 0), (1 << bin_bits) - 1)], 1);
}

DEVICE void count_four(LOCAL Histogram* histogram, short4 codes, int low, unsigned skipped)
{
    int const each[4] = {codes.x, codes.y, codes.z, codes.w};
    FOR_UNROLLED (int index = 0; index < 4; ++index) {
        if ((skipped >> index & 1U) == 0) {
            count_code(histogram, each[index], low);
        }
    }
}

/// In one pass, with a bin for each code near that of the first sample; `unknown()` if it is not among those.
DEVICE float nearby_median(LOCAL Reduction* reduction, LOCAL Histogram* histogram, Values samples, int fours, int rank)
{
    int const low = (samples.count > 0 ? key_at(samples, 0) : 0) - (1 << bin_bits) / 2;
    clear_bins(histogram);
    FOR_LOADED(12, short4, codes, four, THREAD, fours, block_size, ((GLOBAL short4 const*)samples.data)[four],
               { count_four(histogram, codes, low, masked_four(samples.skipped, 4 * four)); });
    FOR_LOADED(6, int, code, tick, 4 * fours + THREAD, samples.count, block_size, key_at(samples, tick), {
        if (!is_set(samples.skipped, tick)) {
            count_code(histogram, code, low);
        }
    });
    find_bin(reduction, histogram, rank);
    int const bin = samples.count > 0 ? histogram->found_bin : 1;
    return bin > 0 && bin < (1 << bin_bits) - 1 ? (float)(low + bin) : unknown();
}

/// A block makes one padded row.
DEVICE void centre(Memory arena, Memory other, BaselinePass pass, LOCAL Reduction* reduction,
                   LOCAL Histogram* histogram, int kind)
{
    int const row = AT(int, other, pass.row_of_padded)[BLOCK_X];
    Values samples = values_of(arena, 0, 0, kind, 0);
    int kept = 0;
    int fours = 0;
    if (is_live(arena, pass.masks, row)) {
        Pitched const adc = pass.reordered.rows > 0 ? pass.reordered : AT(FrameHeader, arena, pass.header)->samples;
        Offset const start = adc.start + adc.pitch * AT(int, arena, pass.source_rows)[row];
        samples = values_of(arena + start, masked_ticks_of(arena, pass.masks, row), pass.centred.columns, kind, 0);
        kept = samples.count - report_of(arena, pass.masks, row)->masked_ticks;
        fours = plain_fours(samples, start);
    }
    if (kind == of_floats) {
        int const tick = first_not_finite(reduction, samples);
        if (tick < samples.count && THREAD == 0) {
            GLOBAL RowReport* const report = report_of(arena, pass.masks, row);
            report->status = row_not_finite;
            report->bad_tick = tick;
            report->bad_sample = value_at(samples, tick);
        }
        samples = tick < samples.count ? values_of(arena, 0, 0, kind, 0) : samples;
    }

    float baseline =
        kind == of_shorts ? nearby_median(reduction, histogram, samples, fours, median_rank(kept)) : unknown();
    if (baseline == unknown()) {
        baseline = block_select(reduction, histogram, samples, median_rank(kept));
    }
    if (samples.count > 0 && THREAD == 0) {
        report_of(arena, pass.masks, row)->pedestal = baseline;
    }
    GLOBAL float* const centred = ROW(float, arena, pass.centred, BLOCK_X);
    float4 const pedestals = four_of(baseline, baseline, baseline, baseline);
    FOR_LOADED(12, short4, codes, four, THREAD, fours, block_size, ((GLOBAL short4 const*)samples.data)[four], {
        ((GLOBAL float4*)centred)[four] =
            less_unless(four_of(codes.x, codes.y, codes.z, codes.w), pedestals, masked_four(samples.skipped, 4 * four));
    });
    FOR_LOADED(6, float, value, tick, 4 * fours + THREAD, samples.count, block_size, value_at(samples, tick),
               { centred[tick] = is_set(samples.skipped, tick) ? 0 : value - baseline; });
    FOR_ROLLED (int tick = samples.count + THREAD; tick < pass.length; tick += block_size) {
        centred[tick] = 0;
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
