#pragma once

#include "steps/shield/arguments.hpp"
#include "steps/survey/kernels.cl"

namespace wirespeed::gpu {

DEVICE ShieldSums shield_sums(Memory arena, Memory other, ShieldPass args, int first, int end, int tick, float height)
{
    CentredRows const anode = args.rows.anode;
    ShieldSums sums = {0, 0, 0, 0};
    for (int row = first; row < end; ++row) {
        if (is_live(arena, anode.masks, row) && !is_set(masked_ticks_of(arena, anode.masks, row), tick)) {
            sums = with_sample(sums, centred_row(arena, other, anode, row)[tick], AT(float, other, args.shares)[row],
                               total_noise(noise_of(arena, args.rows, row)), height);
        }
    }
    return sums;
}

/// A thread for each tick.
KERNEL(measure_shield_pulses)
{
    int const tick = COLUMN;
    if (tick >= args.heights.columns) {
        return;
    }
    Leanings leanings = {unknown(), -unknown()};
    for (int section = 0; section < shield_sections; ++section) {
        leanings = with_section(leanings, shield_sums(arena, other, args, section * args.plane_rows / shield_sections,
                                                      (section + 1) * args.plane_rows / shield_sections, tick, 0));
    }
    float height = 0;
    for (int round = 0; round <= height_rounds && shows_pulse(leanings); ++round) {
        ShieldSums const sums = shield_sums(arena, other, args, 0, args.plane_rows, tick, height);
        height = round < height_rounds ? next_height(sums, height, round) : accepted_height(sums, height);
    }
    AT(float, arena, args.heights.start)[tick] = height;
}

/// A thread for each sample of the plane.
KERNEL(subtract_shield_pulses)
{
    CentredRows const anode = args.rows.anode;
    int const row = BLOCK_X;
    int const tick = COLUMN;
    float const height = tick < args.heights.columns ? AT(float, arena, args.heights.start)[tick] : 0;
    if (height != 0 && is_live(arena, anode.masks, row) && !is_set(masked_ticks_of(arena, anode.masks, row), tick)) {
        centred_row(arena, other, anode, row)[tick] -= AT(float, other, args.shares)[row] * height;
        report_of(arena, anode.masks, row)->is_cleaned = 1;
    }
}

} // namespace wirespeed::gpu
