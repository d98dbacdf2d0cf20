#include "backend/cpu/frame.hpp"
#include "core/simd.hpp"

#include <algorithm>

namespace wirespeed::cpu {
namespace {

WIRESPEED_VECTORISED void multiply(MatrixView<Complex> block, MatrixView<Complex const> kernel, int first_bin)
{
    int const bins = std::min(column_block, kernel.columns() - first_bin);
    for (int row = 0; row < block.rows(); ++row) {
        Complex const* const factors = &kernel[std::min(row, block.rows() - row)][first_bin];
        Complex* const values = block[row].data();
#pragma omp simd
        for (int bin = 0; bin < bins; ++bin) {
            values[bin] = times(values[bin], factors[bin]);
        }
    }
}

} // namespace

void Frame::deconvolve(int plane)
{
    for (GroupPlan const& group : plan_.planes[plane].groups) {
        MatrixView<Complex> const rows = spectra(plane).row_range(group.group.first_row, group.group.rows);
        ColumnFft const& fft = transforms_.rows.at(group.padded_rows);
        for_each(rows.columns() / column_block, [&](int block, Scratch& scratch) {
            scratch.first.reserve(sizeof(Complex) * group.padded_rows * column_block);
            scratch.second.reserve(sizeof(Complex) * group.padded_rows * column_block);
            MatrixView const wires(scratch.first.as<Complex>(), group.padded_rows, column_block);
            MatrixView const frequencies(scratch.second.as<Complex>(), group.padded_rows, column_block);
            int const first_bin = block * column_block;

            for (int row = 0; row < rows.rows(); ++row) {
                std::copy_n(&rows[row][first_bin], column_block, wires[row].begin());
            }
            std::ranges::fill(wires.row_range(rows.rows(), wires.rows() - rows.rows()).flat(), Complex());
            fft.forward(wires.data(), frequencies.data());
            multiply(frequencies, group.kernel.view(), first_bin);
            fft.inverse(frequencies.data(), wires.data());
            for (int row = 0; row < rows.rows(); ++row) {
                std::ranges::copy(wires[row], &rows[row][first_bin]);
            }
        });
    }
}

} // namespace wirespeed::cpu
