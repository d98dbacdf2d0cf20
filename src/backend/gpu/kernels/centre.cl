#pragma once

#include "backend/gpu/kernels/block.cl"

namespace wirespeed::gpu {

enum { tile_pitch = transpose_tile + 1 }; // a column then spans all banks

/// A block turns one square of samples round. Floats are moved as integers.
DEVICE void transpose(Memory arena, Memory other, Offset header, LOCAL int* tile, bool are_shorts)
{
    Lines const source = AT(FrameHeader, arena, header)->given;
    Lines const target = AT(FrameHeader, arena, header)->by_rows;
    int const first_row = OWN_ROW * transpose_tile;
    int const first_column = OWN_PART * transpose_tile;
    int const own_line = THREAD / transpose_tile;
    int const own_place = THREAD % transpose_tile;
#pragma unroll 16
    for (int first = 0; first < transpose_tile * transpose_tile; first += block_size) {
        int const line = first / transpose_tile + own_line;
        int const along = first % transpose_tile + own_place;
        // Beyond the edge it reads the edge again: with no branch, all the loads wait together.
        GLOBAL char const* const samples = ROW(char, other, source, min(first_row + line, source.rows - 1));
        int const column = min(first_column + along, source.columns - 1);
        tile[line * tile_pitch + along] =
            are_shorts ? ((GLOBAL short const*)samples)[column] : ((GLOBAL int const*)samples)[column];
    }
    BARRIER();
#pragma unroll 16
    for (int first = 0; first < transpose_tile * transpose_tile; first += block_size) {
        int const line = first / transpose_tile + own_line;
        int const along = first % transpose_tile + own_place;
        if (first_column + line < target.rows && first_row + along < target.columns) {
            int const sample = tile[along * tile_pitch + line];
            if (are_shorts) {
                ROW(short, arena, target, first_column + line)[first_row + along] = (short)sample;
            } else {
                ROW(int, arena, target, first_column + line)[first_row + along] = sample;
            }
        }
    }
}

KERNEL(transpose_shorts, Offset)
{
    SHARED int tile[transpose_tile * tile_pitch];
    transpose(arena, other, given, tile, true);
}

KERNEL(transpose_floats, Offset)
{
    SHARED int tile[transpose_tile * tile_pitch];
    transpose(arena, other, given, tile, false);
}

/// A block makes one padded row: its samples less their median, then zeros.
DEVICE void centre(Memory arena, Memory other, CentredRows plane, LOCAL Tally* tally, LOCAL Histogram* histogram,
                   int kind)
{
    Lines const adc = AT(FrameHeader, arena, plane.header)->by_rows;
    int const source_row = AT(int, arena, plane.source_rows)[OWN_ROW];
    GLOBAL char const* const row = ROW(char, other, adc, max(source_row, 0));
    GLOBAL float* const centred = ROW(float, arena, plane.padded, OWN_ROW);
    Values const samples = values_of(row, source_row >= 0 ? adc.columns : 0, kind, 0);
    float const baseline = block_median(tally, histogram, samples);
    for (int first = THREAD; first < plane.length; first += 4 * block_size) { // four loads wait together
        float batch[4];
        for (int index = 0, tick = first; index < 4; ++index, tick += block_size) {
            batch[index] = tick < samples.count ? value_at(samples, tick) - baseline : 0;
        }
        for (int index = 0, tick = first; index < 4; ++index, tick += block_size) {
            if (tick < plane.length) {
                centred[tick] = batch[index];
            }
        }
    }
}

KERNEL(centre_shorts, CentredRows)
{
    SHARED Tally tally;
    SHARED Histogram histogram;
    centre(arena, other, given, &tally, &histogram, of_shorts);
}

KERNEL(centre_floats, CentredRows)
{
    SHARED Tally tally;
    SHARED Histogram histogram;
    centre(arena, other, given, &tally, &histogram, of_floats);
}

/// Reports each row as live or absent.
KERNEL(note_presence, CentredRows)
{
    int const row = OWN_COLUMN;
    if (row < given.rows) {
        int const source_row = AT(int, arena, given.source_rows)[AT(int, other, given.padded_rows)[row]];
        AT(RowReport, arena, given.reports)[row].status = source_row >= 0 ? row_live : row_absent;
    }
}

} // namespace wirespeed::gpu
