#pragma once

#include "runtime/gpu/kernels/block.cl"
#include "steps/unpack/arguments.hpp"

namespace wirespeed::gpu {

/// With one element more than a line or a tile has, a column of shared memory spans all its banks.
enum { line_pitch = words_per_line + 1, tile_pitch = transpose_tile + 1 };

/// A block takes one packet through shared memory, so that it reads along its lines and writes along its rows.
KERNEL(unpack_packets)
{
    SHARED unsigned lines[packet_ticks * line_pitch];
    GLOBAL FrameHeader const* const header = AT(FrameHeader, arena, args.lists.header);
    PlacedPacket packet = {0, 0, 0, 0};
    if (BLOCK_X < header->packets) {
        packet = AT(PlacedPacket, arena, args.lists.packets)[BLOCK_X];
    }
    GLOBAL unsigned const* const words = AT(unsigned, arena, header->samples.start) + packet.first_word;
#pragma unroll 7
    for (int index = THREAD; index < packet.ticks * words_per_line; index += block_size) {
        lines[index + index / words_per_line] = words[index];
    }
    BARRIER();
    enum { run_rows = 16 }; // they fill whole words, so their shifts are constants
    for (int index = THREAD; index < packet_rows / run_rows * packet_ticks; index += block_size) {
        int const first_row = index / packet_ticks * run_rows;
        int const tick = index % packet_ticks;
        LOCAL unsigned const* const run = lines + tick * line_pitch + first_word_of(first_row);
        Memory const target =
            (Memory)(ROW(short, arena, args.target, packet.first_row + first_row) + packet.first_tick + tick);
        if (tick < packet.ticks) {
            FOR_UNROLLED (int row = 0; row < run_rows; ++row) {
                *AT(short, target, row* args.target.pitch) =
                    unpacked_sample(run[first_word_of(row)], run[first_word_of(row) + 1], row);
            }
        }
    }
}

/// A block turns one square of samples round. Floats are moved as integers.
DEVICE void transpose(Memory arena, ReorderPass pass, LOCAL int* tile, bool are_shorts)
{
    Pitched const source = AT(FrameHeader, arena, pass.lists.header)->samples;
    int const first_row = BLOCK_X * transpose_tile;
    int const first_column = BLOCK_Y * transpose_tile;
    int const own_line = THREAD / transpose_tile;
    int const own_place = THREAD % transpose_tile;
#pragma unroll 16
    for (int first = 0; first < transpose_tile * transpose_tile; first += block_size) {
        int const line = first / transpose_tile + own_line;
        int const along = first % transpose_tile + own_place;
        // Beyond the edge it reads the edge again: with no branch, all the loads wait together.
        GLOBAL char const* const samples = ROW(char, arena, source, min(first_row + line, source.rows - 1));
        int const column = min(first_column + along, source.columns - 1);
        tile[line * tile_pitch + along] =
            are_shorts ? ((GLOBAL short const*)samples)[column] : ((GLOBAL int const*)samples)[column];
    }
    BARRIER();
#pragma unroll 16
    for (int first = 0; first < transpose_tile * transpose_tile; first += block_size) {
        int const line = first / transpose_tile + own_line;
        int const along = first % transpose_tile + own_place;
        if (first_column + line < source.columns && first_row + along < source.rows) {
            int const sample = tile[along * tile_pitch + line];
            if (are_shorts) {
                ROW(short, arena, pass.target, first_column + line)[first_row + along] = (short)sample;
            } else {
                ROW(int, arena, pass.target, first_column + line)[first_row + along] = sample;
            }
        }
    }
}

KERNEL(transpose_shorts)
{
    SHARED int tile[transpose_tile * tile_pitch];
    transpose(arena, args, tile, true);
}

KERNEL(transpose_floats)
{
    SHARED int tile[transpose_tile * tile_pitch];
    transpose(arena, args, tile, false);
}

} // namespace wirespeed::gpu
