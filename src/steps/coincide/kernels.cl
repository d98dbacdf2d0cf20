#pragma once

#include "runtime/gpu/kernels/block.cl"
#include "steps/coincide/arguments.hpp"

namespace wirespeed::gpu {

/// A block takes one word of some rows of the driver plane. It visits a row's cells only if that word is not empty, as
/// about one in five is not. The seen mask must start as zeros.
KERNEL(find_seen)
{
    enum { team_size = block_size < 32 ? block_size : 32 }; // threads that share a row
    SHARED int busy_rows[driving_rows];
    SHARED int busy;
    LOCAL unsigned* const third = (LOCAL unsigned*)shared;
    LOCAL unsigned* const seen = third + args.third.rows;
    int const word = BLOCK_X;
    if (THREAD == 0) {
        busy = 0;
    }
    for (int row = THREAD; row < args.third.rows; row += block_size) {
        third[row] = ROW(unsigned, arena, args.third, row)[word];
    }
    for (int row = THREAD; row < args.seen.rows; row += block_size) {
        seen[row] = 0;
    }
    BARRIER();
    int const parts = (args.driver.rows + driving_rows - 1) / driving_rows;
    for (int row = BLOCK_Y + THREAD * parts; row < args.driver.rows; row += block_size * parts) {
        if (ROW(unsigned, arena, args.driver, row)[word] != 0) {
            busy_rows[atomic_add(&busy, 1)] = row;
        }
    }
    BARRIER();
    for (int index = THREAD / team_size; index < busy; index += block_size / team_size) {
        unsigned const driving = ROW(unsigned, arena, args.driver, busy_rows[index])[word];
        GLOBAL int const* const starts = AT(int, other, args.starts) + busy_rows[index];
        for (int first = starts[0] + THREAD % team_size, end = starts[1]; first < end; first += 4 * team_size) {
            ushort2 partners[4]; // the target's row, and the third plane's; a cell may be visited twice
            FOR_UNROLLED (int cell = 0; cell < 4; ++cell) {
                partners[cell] = AT(ushort2, other, args.partners)[min(first + cell * team_size, end - 1)];
            }
            FOR_UNROLLED (int cell = 0; cell < 4; ++cell) {
                unsigned const target = partners[cell].x - args.first_seen;
                unsigned const partner = partners[cell].y - args.first_third;
                unsigned const both = partner < (unsigned)args.third.rows ? driving & third[partner] : 0;
                if (both != 0 && target < (unsigned)args.seen.rows) {
                    atomic_or(seen + target, both);
                }
            }
        }
    }
    BARRIER();
    for (int row = THREAD; row < args.seen.rows; row += block_size) {
        if (seen[row] != 0) {
            atomic_or(ROW(unsigned, arena, args.seen, row) + word, seen[row]);
        }
    }
}

} // namespace wirespeed::gpu
