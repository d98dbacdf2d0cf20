#pragma once

#include "steps/apply/arguments.hpp"
#include "steps/apply/rules.hpp"
#include "steps/mask/kernels.cl"

namespace wirespeed::gpu {

/// A block for each row.
KERNEL(count_ticks)
{
    SHARED Reduction reduction;
    int const row = args.first_row + BLOCK_X;
    GLOBAL unsigned* const words = ROW(unsigned, arena, args.rois, row);
    int lit = 0;
    for (int word = THREAD; word < args.rois.columns; word += block_size) {
        if (args.clears_silent_rows != 0 && !is_live(arena, args.masks, BLOCK_X)) {
            words[word] = 0;
        }
        lit += (int)count_bits(words[word]);
    }
    lit = block_count(&reduction, lit).total;
    if (THREAD == 0) {
        bool const last_is_lit = next_bit(words, args.slices, args.slices - 1, true) < args.slices;
        int const beyond_frame = last_is_lit ? args.slices * ticks_per_slice - args.waveforms.columns : 0;
        AT(int, arena, args.row_ticks)[row] = lit * ticks_per_slice - beyond_frame;
    }
}

DEVICE Anchor warp_anchor(GLOBAL float const* waveform, GLOBAL unsigned const* words, GLOBAL unsigned const* masked,
                          int ticks, int origin, int first, int count)
{
    Anchor const part = anchor_over(waveform, words, masked, ticks, origin, first + LANE, first + count, warp_size);
    Anchor const whole = {warp_sum(part.samples), warp_count(part.offsets), warp_count(part.count)};
    return whole;
}

/// A block for each row, whose warps take its ROIs in turn.
KERNEL(pack_charge)
{
    SHARED Reduction reduction;
    int const row = args.first_row + BLOCK_X;
    GLOBAL int const* const row_ticks = AT(int, arena, args.row_ticks);
    int earlier = 0;
    for (int above = THREAD; above < row; above += block_size) {
        earlier += row_ticks[above];
    }
    earlier = block_count(&reduction, earlier).total;
    GLOBAL float* charge = AT(float, other, AT(FrameHeader, arena, args.header)->charge) +
                           (args.outputs * earlier + args.output * row_ticks[row]);

    GLOBAL unsigned const* const words = ROW(unsigned, arena, args.rois, row);
    GLOBAL float const* const waveform = ROW(float, arena, args.waveforms, BLOCK_X);
    GLOBAL float const* const corrections =
        args.corrections.rows > 0 ? ROW(float, arena, args.corrections, BLOCK_X) : 0;
    GLOBAL unsigned const* const masked = masked_slices_of(arena, args.masks, BLOCK_X);
    int const ticks = args.waveforms.columns;
    int const slices = row_ticks[row] > 0 ? args.slices : 0;
    int const reach = args.anchor_ticks;
    for (int roi = 0, first = 0, end = 0; (first = next_bit(words, slices, end, true)) < slices; ++roi) {
        end = next_bit(words, slices, first, false);
        int const first_tick = first * ticks_per_slice;
        int const end_tick = min(end * ticks_per_slice, ticks);
        if (roi % warps == WARP) {
            Baseline const baseline =
                reach > 0 ? baseline_through(
                                warp_anchor(waveform, words, masked, ticks, first_tick, first_tick - reach, reach),
                                warp_anchor(waveform, words, masked, ticks, first_tick, end_tick, reach))
                          : baseline_within(waveform, masked, first_tick, end_tick);
            for (int tick = first_tick + LANE; tick < end_tick; tick += warp_size) {
                charge[tick - first_tick] =
                    rebaselined(waveform[tick] - correction_in(corrections, first_tick, end_tick, tick),
                                tick - first_tick, baseline, args.clips_negative != 0);
            }
        }
        charge += end_tick - first_tick;
    }
}

} // namespace wirespeed::gpu
