#pragma once

#include "runtime/gpu/kernels/block.cl"
#include "steps/coincide/arguments.hpp"

namespace wirespeed::gpu {

/// A thread for each row of each word.
KERNEL(turn_masks)
{
    int const row = COLUMN;
    if (row < args.driver.rows) {
        ROW(unsigned, arena, args.turned.driver, BLOCK_X)[row] = ROW(unsigned, arena, args.driver, row)[BLOCK_X];
    }
    if (row < args.third.rows) {
        ROW(unsigned, arena, args.turned.third, BLOCK_X)[row] = ROW(unsigned, arena, args.third, row)[BLOCK_X];
    }
    if (row < args.turned.seen.rows) { // in any order
        ROW(unsigned, arena, args.turned.seen, 0)[BLOCK_X * args.turned.seen.rows + row] = 0;
    }
}

/// \param third, seen  each with a spare word at its end, for rows beyond them; that of `third` is zero
DEVICE void visit_cells(LOCAL unsigned const* third, LOCAL unsigned* seen, CoincidencePass pass, unsigned driving,
                        uint4 four)
{
    unsigned const partners[4] = {four.x, four.y, four.z, four.w}; // the third plane's row, above the target's
    unsigned both[4];
    FOR_UNROLLED (int cell = 0; cell < 4; ++cell) {
        both[cell] = driving & third[min((partners[cell] >> 16) - pass.first_third, (unsigned)pass.third.columns)];
    }
    if ((both[0] | both[1] | both[2] | both[3]) != 0) {
        FOR_UNROLLED (int cell = 0; cell < 4; ++cell) {
            atomic_or(seen + min((partners[cell] & 0xFFFFU) - pass.first_seen, (unsigned)pass.seen.rows), both[cell]);
        }
    }
}

/// A block takes one word of some rows of the driver plane. It visits a row's cells only if that word is not empty, as
/// about one in five is not.
KERNEL(find_seen)
{
    enum { team_size = block_size < 32 ? block_size : 32 }; // threads that share a row
    SHARED int busy_rows[driving_rows];
    SHARED int busy;
    LOCAL unsigned* const third = (LOCAL unsigned*)shared;
    LOCAL unsigned* const seen = third + args.third.columns + 1;
    int const word = BLOCK_X;
    if (THREAD == 0) {
        busy = 0;
        third[args.third.columns] = 0;
    }
    FOR_LOADED(8, unsigned, bits, row, THREAD, args.third.columns, block_size,
               ROW(unsigned, arena, args.third, word)[row], { third[row] = bits; });
    for (int row = THREAD; row < args.seen.rows; row += block_size) {
        seen[row] = 0;
    }
    BARRIER();
    int const parts = (args.driver.columns + driving_rows - 1) / driving_rows;
    for (int row = BLOCK_Y + THREAD * parts; row < args.driver.columns; row += block_size * parts) {
        if (ROW(unsigned, arena, args.driver, word)[row] != 0) {
            busy_rows[atomic_add(&busy, 1)] = row;
        }
    }
    BARRIER();
    for (int index = THREAD / team_size; index < busy; index += block_size / team_size) {
        unsigned const driving = ROW(unsigned, arena, args.driver, word)[busy_rows[index]];
        GLOBAL int const* const starts = AT(int, other, args.starts) + busy_rows[index];
        int const end = starts[1] / 4;
        GLOBAL uint4 const* const fours = AT(uint4, other, args.partners);
        FOR_LOADED(4, uint4, four, at, starts[0] / 4 + THREAD % team_size, end, team_size, fours[at],
                   { visit_cells(third, seen, args, driving, four); });
    }
    BARRIER();
    for (int row = THREAD; row < args.seen.rows; row += block_size) {
        if (seen[row] != 0) {
            atomic_or(ROW(unsigned, arena, args.seen, row) + word, seen[row]);
        }
    }
}

} // namespace wirespeed::gpu
