#pragma once

#include "runtime/gpu/kernels/block.cl"
#include "steps/coincide/arguments.hpp"

namespace wirespeed::gpu {

/// A block takes up to 32 words of one row of the driver plane, and visits that row's cells only for the words that
/// are not empty, which is about one in ten. The seen mask must start as zeros.
KERNEL(find_seen)
{
    int const first_word = BLOCK_Y * words_per_block;
    GLOBAL unsigned const* const driving = ROW(unsigned, arena, args.driver, BLOCK_X);
    unsigned busy = 0;
    for (int bit = LANE; bit < words_per_block; bit += warp_size) {
        busy |= first_word + bit < args.driver.columns && driving[first_word + bit] != 0 ? 1U << bit : 0U;
    }
    busy = warp_or(busy);
    if (busy == 0) {
        return;
    }

    GLOBAL int const* const starts = AT(int, other, args.starts);
    int const end = starts[BLOCK_X + 1];
    for (int cell = starts[BLOCK_X] + THREAD; cell < end; cell += block_size) {
        ushort2 const partners = AT(ushort2, other, args.partners)[cell]; // the target's row, and the third plane's
        for (unsigned rest = busy; rest != 0;) {
            int const bit = 31 - (int)leading_zeros(rest);
            rest ^= 1U << bit;
            unsigned const both =
                driving[first_word + bit] & ROW(unsigned, arena, args.third, partners.y)[first_word + bit];
            if (both != 0) {
                atomic_or(ROW(unsigned, arena, args.seen, partners.x) + first_word + bit, both);
            }
        }
    }
}

} // namespace wirespeed::gpu
