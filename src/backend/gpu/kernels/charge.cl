#pragma once

#include "backend/gpu/kernels/block.cl"

namespace wirespeed::gpu {

/// A block for each row.
KERNEL(count_ticks, ChargePass)
{
    SHARED Tally tally;
    int const row = given.first_row + OWN_ROW;
    GLOBAL unsigned const* const words = ROW(unsigned, arena, given.rois, row);
    int lit = 0;
    for (int word = THREAD; word < given.rois.columns; word += block_size) {
        lit += (int)count_bits(words[word]);
    }
    lit = block_count(&tally, lit).total;
    if (THREAD == 0) {
        bool const last_is_lit = next_slice(words, given.slices, given.slices - 1, true) < given.slices;
        int const beyond_frame = last_is_lit ? given.slices * ticks_per_slice - given.gauss.columns : 0;
        AT(int, arena, given.row_ticks)[row] = lit * ticks_per_slice - beyond_frame;
    }
}

DEVICE Anchor team_anchor(GLOBAL float const* waveform, GLOBAL unsigned const* words, int ticks, int origin, int first,
                          int count)
{
    Anchor const part = anchor_over(waveform, words, ticks, origin, first + TEAM_RANK, first + count, team_size);
    Anchor const whole = {team_sum(part.samples), team_count(part.offsets), team_count(part.count)};
    return whole;
}

/// A block for each row, whose teams take its ROIs in turn.
KERNEL(pack_charge, ChargePass)
{
    SHARED Tally tally;
    int const row = given.first_row + OWN_ROW;
    GLOBAL int const* const row_ticks = AT(int, arena, given.row_ticks);
    int earlier = 0;
    for (int above = THREAD; above < row; above += block_size) {
        earlier += row_ticks[above];
    }
    earlier = block_count(&tally, earlier).total;
    GLOBAL float* charge = AT(float, other, AT(FrameHeader, arena, given.header)->charge) + earlier;

    GLOBAL unsigned const* const words = ROW(unsigned, arena, given.rois, row);
    GLOBAL float const* const waveform = ROW(float, arena, given.gauss, OWN_ROW);
    int const ticks = given.gauss.columns;
    int const slices = row_ticks[row] > 0 ? given.slices : 0;
    int const reach = given.anchor_ticks;
    for (int roi = 0, first = 0, end = 0; (first = next_slice(words, slices, end, true)) < slices; ++roi) {
        end = next_slice(words, slices, first, false);
        int const first_tick = first * ticks_per_slice;
        int const end_tick = min(end * ticks_per_slice, ticks);
        if (roi % teams == TEAM) {
            Baseline const baseline =
                reach > 0 ? baseline_through(team_anchor(waveform, words, ticks, first_tick, first_tick - reach, reach),
                                             team_anchor(waveform, words, ticks, first_tick, end_tick, reach))
                          : baseline_within(waveform + first_tick, end_tick - first_tick);
            for (int tick = first_tick + TEAM_RANK; tick < end_tick; tick += team_size) {
                charge[tick - first_tick] =
                    rebaselined(waveform[tick], tick - first_tick, baseline, given.clips_negative != 0);
            }
        }
        charge += end_tick - first_tick;
    }
}

} // namespace wirespeed::gpu
