#include "core/simd.hpp"
#include "steps/baseline/baseline.hpp"
#include "steps/deconvolve/deconvolve.hpp"
#include "steps/mask/mask.hpp"

#include <algorithm>
#include <memory>
#include <span>

namespace wirespeed::steps {
namespace {

/// Frequencies that are transformed across the rows together, in one thread's cache. Rows have room for whole blocks.
constexpr int column_block = aligned_pitch<Complex>(1);

WIRESPEED_VECTORISED void multiply_block(MatrixView<Complex> block, MatrixView<Complex const> all_factors,
                                         int first_bin)
{
    int const bins = std::min(column_block, all_factors.columns() - first_bin);
    for (int row = 0; row < block.rows(); ++row) {
        Complex const* const factors = &all_factors[std::min(row, block.rows() - row)][first_bin];
        Complex* const values = block[row].data();
        multiply_all(values, factors, bins, values);
    }
}

} // namespace

void Transform::run(cpu::Frame& frame) const
{
    PlaneMasks const masks(frame, plane_);
    cpu::Rows<float> const rows = frame[centred(plane_, frame.shape())];
    cpu::Rows<Complex> const result = frame[spectra(plane_)];
    std::shared_ptr<RealFft const> const fft = frame.real_fft(plane_.recorded_length);
    frame.for_each(plane_.rows, [&](int row, cpu::Scratch& scratch) {
        int const padded = plane_.padded_row_of[row];
        std::span<Complex> const spectrum = result.with_padding(padded).first(round_up(plane_.bins, column_block));
        auto padding = spectrum.begin();
        if (masks.is_live(row)) {
            fft->forward(rows[padded].data(), scratch.spectrum.as<Complex>());
            padding = std::copy_n(scratch.spectrum.as<Complex>(), plane_.bins, padding);
        }
        std::fill(padding, spectrum.end(), Complex());
    });
}

void Deconvolve::run(cpu::Frame& frame) const
{
    for (std::size_t index = 0; PlanePlan::Group const& group : plane_.groups) {
        Matrix<Complex> const& factors = factors_[index++];
        cpu::Rows<Complex> const rows = frame[spectra(plane_).row_range(group.first_padded_row, group.rows)];
        std::shared_ptr<ColumnFft const> const fft = frame.column_fft(group.padded_rows, column_block);
        frame.for_each(divide_up(plane_.bins, column_block), [&](int block, cpu::Scratch& scratch) {
            scratch.first.reserve(sizeof(Complex) * group.padded_rows * column_block);
            scratch.second.reserve(sizeof(Complex) * group.padded_rows * column_block);
            MatrixView const wires(scratch.first.as<Complex>(), group.padded_rows, column_block);
            MatrixView const frequencies(scratch.second.as<Complex>(), group.padded_rows, column_block);
            int const first_bin = block * column_block;
            for (int row = 0; row < group.rows; ++row) {
                std::copy_n(&rows[row][first_bin], column_block, wires[row].begin());
            }
            std::ranges::fill(wires.row_range(group.rows, wires.rows() - group.rows).flat(), Complex());
            fft->forward(wires.data(), frequencies.data());
            multiply_block(frequencies, factors.view(), first_bin);
            fft->inverse(frequencies.data(), wires.data());
            for (int row = 0; row < group.rows; ++row) {
                std::ranges::copy(wires[row], &rows[row][first_bin]);
            }
        });
    }
}

} // namespace wirespeed::steps
