#pragma once

#include "steps/apply/arguments.hpp"
#include "steps/apply/rules.hpp"
#include "steps/rois/kernels.cl"

namespace wirespeed::gpu {

DEVICE Anchor warp_anchor(GLOBAL float const* waveform, GLOBAL unsigned const* words, GLOBAL unsigned const* masked,
                          int ticks, int origin, int first, int count)
{
    Anchor const part = anchor_over(waveform, words, masked, ticks, origin, first + LANE, first + count, warp_size);
    Anchor const whole = {warp_sum(part.samples), warp_count(part.offsets), warp_count(part.count)};
    return whole;
}

/// Of the `index`th tick of the row's ROIs.
DEVICE float charge_at(Memory arena, ChargePass pass, int index)
{
    int roi = 0;
    int const tick = lit_slice(arena, pass.lists, BLOCK_X, index / ticks_per_slice, &roi) * ticks_per_slice +
                     index % ticks_per_slice;
    ListedRoi const own = ROW(ListedRoi, arena, pass.lists.rois, BLOCK_X)[roi];
    int const first = own.first * ticks_per_slice;
    GLOBAL float const* const waveform = ROW(float, arena, pass.waveforms, BLOCK_X);
    // Without corrections it reads the waveform for nothing, since a branch would keep the ticks' loads apart.
    float const correction =
        correction_in(pass.corrections.rows > 0 ? ROW(float, arena, pass.corrections, BLOCK_X) : waveform, first,
                      own.end * ticks_per_slice, tick);
    return rebaselined(waveform[tick] - (pass.corrections.rows > 0 ? correction : 0), tick - first,
                       ROW(Baseline, arena, pass.baselines, BLOCK_X)[roi], pass.clips_negative != 0);
}

/// A block for each row. Its warps take the ROIs' baselines in turn, and then its threads the ticks.
KERNEL(pack_charge)
{
    SHARED Reduction reduction;
    RoiCounts const counts = counts_of(arena, args.lists, BLOCK_X);
    int earlier = 0;
    FOR_LOADED(10, int, ticks, above, THREAD - args.first_row, BLOCK_X, block_size,
               counts_of(arena, args.lists, above).ticks, { earlier += ticks; });

    GLOBAL unsigned const* const words = ROW(unsigned, arena, args.lists.mask, BLOCK_X);
    GLOBAL ListedRoi const* const rois = ROW(ListedRoi, arena, args.lists.rois, BLOCK_X);
    GLOBAL Baseline* const baselines = ROW(Baseline, arena, args.baselines, BLOCK_X);
    GLOBAL float const* const waveform = ROW(float, arena, args.waveforms, BLOCK_X);
    GLOBAL unsigned const* const masked = masked_slices_of(arena, args.masks, BLOCK_X);
    int const ticks = args.waveforms.columns;
    int const reach = args.anchor_ticks;
    for (int roi = WARP; roi < counts.rois; roi += warps) {
        int const first = rois[roi].first * ticks_per_slice;
        int const end = min(rois[roi].end * ticks_per_slice, ticks);
        Baseline const baseline =
            reach > 0 ? baseline_through(warp_anchor(waveform, words, masked, ticks, first, first - reach, reach),
                                         warp_anchor(waveform, words, masked, ticks, first, end, reach))
                      : baseline_within(waveform, masked, first, end);
        if (LANE == 0) {
            baselines[roi] = baseline;
        }
    }
    earlier = args.outputs * block_count(&reduction, earlier).total + args.output * counts.ticks;

    GLOBAL float* const charge = AT(float, other, AT(FrameHeader, arena, args.header)->charge) + earlier;
    int const skipped = earlier % 32; // so that whole lines cross the bus
    FOR_LOADED(4, float, value, index, THREAD, counts.ticks > 0 ? skipped + counts.ticks : 0, block_size,
               charge_at(arena, args, max(index - skipped, 0)), {
                   if (index >= skipped) {
                       charge[index - skipped] = value;
                   }
                   if (!isfinite(value)) {
                       report_of(arena, args.masks, BLOCK_X)->overflows = 1;
                   }
               });
}

} // namespace wirespeed::gpu
