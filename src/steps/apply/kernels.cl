#pragma once

#include "steps/apply/arguments.hpp"
#include "steps/apply/rules.hpp"
#include "steps/filter/kernels.cl"
#include "steps/rois/kernels.cl"

namespace wirespeed::gpu {

/// A row's, where a transform has left it. `is_shared` is to be a constant.
struct Waveform {
    GLOBAL float const* stored;
    LOCAL float const* transformed;
    bool is_shared;
};

DEVICE float sample_at(ChargePass pass, Waveform waveform, int tick)
{
    return waveform.is_shared ? waveform.transformed[2 * place_of_point(pass.spectra.fft, tick >> 1) + (tick & 1)]
                              : waveform.stored[tick];
}

DEVICE Anchor warp_anchor(Memory arena, ChargePass pass, Waveform waveform, GLOBAL unsigned const* masked, int origin,
                          int first)
{
    Anchor part = {0, 0, 0};
    for (int tick = first + LANE; tick < first + pass.anchor_ticks; tick += warp_size) {
        if (can_anchor(ROW(unsigned, arena, pass.lists.mask, BLOCK_X), masked, pass.charge.columns, tick)) {
            part = extended_anchor(part, sample_at(pass, waveform, tick), tick - origin);
        }
    }
    Anchor const whole = {warp_sum(part.samples), warp_count(part.offsets), warp_count(part.count)};
    return whole;
}

/// By one warp.
DEVICE Baseline baseline_of(Memory arena, ChargePass pass, Waveform waveform, GLOBAL unsigned const* masked,
                            ListedRoi roi)
{
    int const first = roi.first * ticks_per_slice;
    int const end = min(roi.end * ticks_per_slice, pass.charge.columns);
    if (pass.anchor_ticks > 0) {
        return baseline_through(warp_anchor(arena, pass, waveform, masked, first, first - pass.anchor_ticks),
                                warp_anchor(arena, pass, waveform, masked, first, end));
    }
    TickSpan const part = unmasked_part(masked, first, end);
    return baseline_within(part, first, sample_at(pass, waveform, part.first), sample_at(pass, waveform, part.end - 1));
}

/// Writes the `index`th slice of the row's ROIs.
DEVICE void pack_slice(Memory arena, ChargePass pass, Waveform waveform, int index)
{
    int owner = 0;
    int const slice = lit_slice(arena, pass.lists, BLOCK_X, index, &owner);
    ListedRoi const roi = ROW(ListedRoi, arena, pass.lists.rois, BLOCK_X)[owner];
    Baseline const baseline = ROW(Baseline, arena, pass.baselines, BLOCK_X)[owner];
    int const first = roi.first * ticks_per_slice;
    float corrections[ticks_per_slice] = {0};
    if (pass.corrections.rows > 0) {
        FOR_UNROLLED (int along = 0; along < ticks_per_slice; ++along) {
            corrections[along] = correction_in(ROW(float, arena, pass.corrections, BLOCK_X), first,
                                               roi.end * ticks_per_slice, slice * ticks_per_slice + along);
        }
    }
    float charge[ticks_per_slice];
    bool is_finite = true;
    FOR_UNROLLED (int along = 0; along < ticks_per_slice; ++along) {
        int const tick = min(slice * ticks_per_slice + along, pass.charge.columns - 1);
        charge[along] = rebaselined(sample_at(pass, waveform, tick) - corrections[along], tick - first, baseline,
                                    pass.clips_negative != 0);
        is_finite = is_finite && isfinite(charge[along]);
    }
    ROW(float4, arena, pass.charge, BLOCK_X)[index] = four_of(charge[0], charge[1], charge[2], charge[3]);
    if (!is_finite) {
        report_of(arena, pass.masks, BLOCK_X)->overflows = 1;
    }
}

/// The block's warps take the ROIs' baselines in turn, and then its threads the slices.
DEVICE void pack_row(Memory arena, ChargePass pass, Waveform waveform, RoiCounts counts)
{
    GLOBAL unsigned const* const masked = masked_slices_of(arena, pass.masks, BLOCK_X);
    for (int roi = WARP; roi < counts.rois; roi += warps) {
        Baseline const baseline =
            baseline_of(arena, pass, waveform, masked, ROW(ListedRoi, arena, pass.lists.rois, BLOCK_X)[roi]);
        if (LANE == 0) {
            ROW(Baseline, arena, pass.baselines, BLOCK_X)[roi] = baseline;
        }
    }
    BARRIER();
    for (int index = THREAD; index < counts.slices; index += block_size) {
        pack_slice(arena, pass, waveform, index);
    }
}

/// A block for each row. Its waveform never leaves the chip.
RESIDENT_KERNEL(make_charge, transforming_blocks)
{
    RoiCounts const counts = counts_of(arena, args.lists, BLOCK_X);
    if (counts.rois == 0) {
        return;
    }
    LOCAL float2* const data = (LOCAL float2*)shared;
    if (args.spectra.terms == 1) {
        PUT_SPECTRA(7, args.spectra, 1, 1);
    } else {
        PUT_SPECTRA(4, args.spectra, 2, 1);
    }
    block_transform(data, other, args.spectra.fft, 1, true);
    Waveform const waveform = {0, (LOCAL float const*)data, true};
    pack_row(arena, args, waveform, counts);
}

KERNEL(pack_charge)
{
    Waveform const waveform = {ROW(float, arena, args.waveforms, BLOCK_X), 0, false};
    pack_row(arena, args, waveform, counts_of(arena, args.lists, BLOCK_X));
}

} // namespace wirespeed::gpu
