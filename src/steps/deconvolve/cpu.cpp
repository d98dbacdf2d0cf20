#include "core/simd.hpp"
#include "steps/baseline/baseline.hpp"
#include "steps/deconvolve/deconvolve.hpp"
#include "steps/mask/mask.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <span>

namespace wirespeed::steps {
namespace {

// A block is the frequencies that are transformed across the rows together, in one thread's cache.
constexpr int block_bins = cpu::LaneFft::lanes;

/// One row of a block, with zeros for bins that the row lacks.
void split_bins(std::span<Complex const> bins, cpu::SplitComplex to)
{
    std::array<Complex, block_bins> padded;
    if (bins.size() < block_bins) {
        std::ranges::copy(bins, padded.begin());
    }
    to.load(bins.size() < block_bins ? padded.data() : bins.data(), block_bins);
}

/// Each row is in another page, so the processor does not look ahead by itself.
void prefetch_next_block(std::span<Complex const> bins)
{
    if (bins.size() >= 2 * block_bins) {
        __builtin_prefetch(&bins[block_bins], 0, 2);
        __builtin_prefetch(&bins[block_bins + block_bins / 2], 0, 2);
    }
}

WIRESPEED_VECTORISED void load_block(cpu::Rows<Complex> rows, int first_bin, cpu::SplitComplex block)
{
    for (int row = 0; row < rows.rows(); ++row, block = block + block_bins) {
        split_bins(rows[row].subspan(first_bin), block);
        prefetch_next_block(rows[row].subspan(first_bin));
    }
}

/// \param factors  for the rows up to the middle one; those beyond mirror them
WIRESPEED_VECTORISED void multiply_block(cpu::SplitComplex block, int rows, MatrixView<Complex const> factors,
                                         int first_bin)
{
    for (int row = 0; row < rows; ++row, block = block + block_bins) {
        std::span const own = factors[std::min(row, rows - row)].subspan(first_bin);
        std::array<float, block_bins> real;
        std::array<float, block_bins> imaginary;
        split_bins(own, {real.data(), imaginary.data()});
        prefetch_next_block(own);
#pragma omp simd
        for (int lane = 0; lane < block_bins; ++lane) {
            float const value_real = block.real[lane];
            block.real[lane] = value_real * real[lane] - block.imaginary[lane] * imaginary[lane];
            block.imaginary[lane] = value_real * imaginary[lane] + block.imaginary[lane] * real[lane];
        }
    }
}

WIRESPEED_VECTORISED void store_block(cpu::SplitComplex block, int first_bin, cpu::Rows<Complex> rows)
{
    auto const store = [&](int count) {
        for (int row = 0; row < rows.rows(); ++row, block = block + block_bins) {
            block.store(&rows[row][first_bin], count);
        }
    };
    first_bin + block_bins <= rows.columns() ? store(block_bins) : store(rows.columns() - first_bin);
}

} // namespace

void Transform::run(cpu::Frame& frame) const
{
    PlaneMasks const masks(frame, plane_);
    cpu::Rows<float> const rows = frame[centred(plane_, frame.shape())];
    cpu::Rows<Complex> const result = frame[spectra(plane_)];
    std::shared_ptr<cpu::RowFft const> const fft = frame.row_fft(plane_.recorded_length);
    frame.for_each(plane_.rows, [&](int row, cpu::Scratch& scratch) {
        int const padded = plane_.padded_row_of[row];
        if (masks.is_live(row)) {
            fft->forward(rows[padded].data(), result[padded], scratch.transform);
        } else {
            std::ranges::fill(result[padded], Complex());
        }
    });
}

void Deconvolve::run(cpu::Frame& frame) const
{
    for (PlanePlan::Group const& group : plane_.groups) {
        Matrix<Complex> const& factors = factors_.at(group.padded_rows);
        cpu::Rows<Complex> const rows = frame[spectra(plane_).row_range(group.first_padded_row, group.rows)];
        std::shared_ptr<cpu::LaneFft const> const fft = frame.lane_fft(group.padded_rows);
        frame.for_each(divide_up(plane_.bins, block_bins), [&](int block, cpu::Scratch& scratch) {
            scratch.first.reserve(sizeof(Complex) * fft->size());
            scratch.second.reserve(sizeof(Complex) * fft->size());
            auto data = cpu::SplitComplex::in(scratch.first.as<float>(), fft->size());
            auto spare = cpu::SplitComplex::in(scratch.second.as<float>(), fft->size());
            load_block(rows, block * block_bins, data);
            for (float* const part : {data.real, data.imaginary}) {
                std::fill(part + std::ptrdiff_t{group.rows} * block_bins, part + fft->size(), 0.F);
            }
            fft->forward(data, spare);
            multiply_block(data, group.padded_rows, factors.view(), block * block_bins);
            fft->inverse(data, spare);
            store_block(data, block * block_bins, rows);
        });
    }
}

} // namespace wirespeed::steps
