#pragma once

#include "runtime/gpu/kernels/fft.cl"
#include "steps/lines/arguments.hpp"
#include "steps/survey/kernels.cl"

namespace wirespeed::gpu {

DEVICE void transform_cells(Memory arena, Memory other, ARGUMENT(LinePass) args, LOCAL float2* data)
{
    int const count = is_live(arena, args.rows.anode.masks, BLOCK_X) ? args.rows.cells.columns : 0;
    float const sigma = total_noise(noise_of(arena, args.rows, BLOCK_X));
    FOR_LOADED(7, float2, cells, point, THREAD, args.fft.length, block_size,
               ROW(float2, arena, args.rows.cells, BLOCK_X)[min(point, (args.rows.cells.columns - 1) / 2)], {
                   data[place_of_point(args.fft, point)] =
                       pair_of(2 * point < count ? searched_cell(cells.x, sigma) : 0,
                               2 * point + 1 < count ? searched_cell(cells.y, sigma) : 0);
               });
    block_transform(data, other, args.fft, 1, false);
}

/// Fills `floors`, and says whether any bin is far enough above them to be a peak. In most rows none is.
/// \param powers  room for each bin's
DEVICE bool find_floors(Memory other, ARGUMENT(LinePass) args, LOCAL float2 const* data, LOCAL Reduction* reduction,
                        LOCAL float* powers, LOCAL float* floors)
{
    int const bins = args.spectra.columns;
    int const blocks = bins / floor_bins;
    FOR_LOADED(6, float2, value, bin, THREAD, bins, block_size, real_bin(data, other, args.fft, bin),
               { powers[bin] = value.x * value.x + value.y * value.y; });
    BARRIER();
    for (int block = WARP; block < blocks; block += warps) {
        int sum = 0; // the mean of floats' bits is nearly that of their logarithms
        for (int bin = LANE; bin < floor_bins; bin += warp_size) {
            sum += bits_of(powers[block * floor_bins + bin]) >> power_shift;
        }
        sum = warp_count(sum);
        if (LANE == 0) {
            floors[block] = float_of(sum / floor_bins << power_shift);
        }
    }
    BARRIER();
    int high = 0;
    FOR_LOADED(6, float, threshold, bin, THREAD + lowest_line, bins, block_size, AT(float, other, args.thresholds)[bin],
               { high += powers[bin] > threshold * floor_at(floors, blocks, bin) ? 1 : 0; });
    return block_count(reduction, high).total > 0;
}

DEVICE Line refine_line(LOCAL Reduction* reduction, Line line, GLOBAL float const* row, GLOBAL unsigned const* masked,
                        int ticks)
{
    LineSums sums = {0, 0, 0, 0, 0, 0};
    for (int tick = THREAD; tick < ticks; tick += block_size) {
        LineSums const terms =
            line_terms(line, is_set(masked, tick) ? unknown() : row[tick], (float)(tick - ticks / 2));
        sums.count += terms.count;
        sums.times += terms.times;
        sums.time_squares += terms.time_squares;
        sums.cosines += terms.cosines;
        sums.sines += terms.sines;
        sums.phases += terms.phases;
    }
    float4 const spread = block_sums(reduction, four_of(sums.count, sums.times, sums.time_squares, 0), 3);
    float4 const fit = block_sums(reduction, four_of(sums.cosines, sums.sines, sums.phases, 0), 3);
    LineSums const totals = {spread.x, spread.y, spread.z, fit.x, fit.y, fit.z};
    return refined(line, totals, ticks);
}

/// A block for each row.
RESIDENT_KERNEL(remove_lines, transforming_blocks)
{
    SHARED Reduction reduction;
    SHARED float floors[most_segments / 2];
    LOCAL float2* const data = (LOCAL float2*)shared;
    transform_cells(arena, other, args, data);
    if (!find_floors(other, args, data, &reduction, (LOCAL float*)(data + args.fft.pitch), floors)) {
        return;
    }
    write_real_bins(data, other, args.fft, ROW(float2, arena, args.spectra, BLOCK_X), args.spectra.columns);
    BARRIER();
    CentredRows const anode = args.rows.anode;
    GLOBAL float const* const spectrum = ROW(float, arena, args.spectra, BLOCK_X);
    GLOBAL unsigned* const peaks = ROW(unsigned, arena, args.peaks, BLOCK_X);
    int const bins = args.spectra.columns;
    int const blocks = bins / floor_bins;
    PACK_ROW(peaks, bins, bin,
             is_peak(spectrum, bins, bin, AT(float, other, args.thresholds)[bin] * floor_at(floors, blocks, bin)));
    BARRIER();
    int count = 0;
    for (int word = THREAD; word < args.peaks.columns; word += block_size) {
        count += (int)count_bits(peaks[word]);
    }
    count = min(block_count(&reduction, count).total, (int)most_lines);

    if (count > 0 && THREAD == 0) {
        report_of(arena, anode.masks, BLOCK_X)->is_cleaned = 1;
    }
    GLOBAL float* const row = centred_row(arena, other, anode, BLOCK_X);
    GLOBAL unsigned const* const masked = masked_ticks_of(arena, anode.masks, BLOCK_X);
    int const ticks = anode.padded.columns;
    float const sigma = total_noise(noise_of(arena, args.rows, BLOCK_X));
    for (int found = 0, bin = -1; found < count; ++found) {
        bin = next_bit(peaks, bins, bin + 1, true);
        Line line = {0, 0, 0, 0};
        for (int alias = 0, round = 0; round < line_rounds;) { // one loop, so that the fit is compiled once
            bool const tries_alias = alias < 4 && round == 0 && !explains(line, power_at(spectrum, bin), ticks / 4);
            Line const tried = refine_line(
                &reduction, tries_alias ? first_guess(spectrum, 2 * args.fft.length, bin, alias, sigma) : line, row,
                masked, ticks);
            line = !tries_alias || alias == 0 || line_power(tried) > line_power(line) ? tried : line;
            alias += 1;
            round += tries_alias ? 0 : 1;
        }
        for (int tick = THREAD; tick < ticks; tick += block_size) {
            row[tick] -= is_set(masked, tick) ? 0 : line_at(line, (float)(tick - ticks / 2));
        }
    }
}

} // namespace wirespeed::gpu
