#include "steps/slow_stages.hpp"

#include <algorithm>
#include <cmath>

namespace wirespeed::test {
namespace {

/// Within an ROI, less the baseline that `apply_slowly` draws. Elsewhere, less the mean of the free slices in the
/// slice's own block of eight and the two beside it.
Matrix<double> levelled(RefinedSlices const& plane, int anchor_slices)
{
    int const slices = plane.gauss.columns();
    Matrix<double> ticks(plane.gauss.rows(), ticks_per_slice * slices);
    for (std::size_t index = 0; index < ticks.flat().size(); ++index) {
        ticks.flat()[index] = plane.gauss.flat()[index / ticks_per_slice];
    }
    Matrix<double> charge =
        rebin_slowly(apply_slowly(ticks, plane.rois, plane.masked, {.anchor_slices = anchor_slices}), Rebin::mean);
    for (int row = 0; row < charge.rows(); ++row) {
        for (int slice = 0; slice < slices; ++slice) {
            double sum = 0;
            double count = 0;
            for (int near = std::max(slice / 8 * 8 - 8, 0); near < std::min(slice / 8 * 8 + 16, slices); ++near) {
                double const is_free = (1 - plane.rois[row][near]) * (1 - plane.masked[row][near]);
                sum += is_free * plane.gauss[row][near];
                count += is_free;
            }
            if (plane.rois[row][slice] == 0) {
                charge[row][slice] = plane.gauss[row][slice] - sum / std::max(count, 1.0);
            }
        }
    }
    return charge;
}

std::vector<double> patch_at(RefinedSlices const& plane, Matrix<double> const& charge, int row, int slice)
{
    std::vector<double> patch;
    for (int y = row - 2; y <= row + 2; ++y) {
        for (int const offset : {-8, -4, -2, -1, 0, 1, 2, 4, 8}) {
            if (int const x = slice + offset; y < 0 || y >= charge.rows() || x < 0 || x >= charge.columns()) {
                patch.insert(patch.end(), {0, 0});
            } else if (plane.masked[y][x] != 0) {
                patch.insert(patch.end(), {0, -1});
            } else {
                double const value = 0.3 * charge[y][x] / plane.unit;
                patch.insert(patch.end(), {value / std::sqrt(1 + std::abs(value) / 4), plane.rois[y][x]});
            }
        }
    }
    return patch;
}

double perceptron(std::vector<double> values, std::span<float const> weights)
{
    for (std::size_t const width : {32, 16, 1}) {
        std::span const biases = weights.subspan(values.size() * width, width);
        std::vector<double> sums(biases.begin(), biases.end());
        for (std::size_t index = 0; index < values.size() * width; ++index) {
            sums[index % width] += values[index / width] * weights[index];
        }
        weights = weights.subspan((values.size() + 1) * width);
        values.resize(width);
        std::ranges::transform(sums, values.begin(), [&](double sum) { return width > 1 ? std::max(sum, 0.0) : sum; });
    }
    return values.front();
}

} // namespace

Matrix<double> refine_slowly(RefinedSlices const& plane, int anchor_slices, NetworkUse const& network)
{
    Matrix<double> const charge = levelled(plane, anchor_slices);
    Matrix<double> corrections(charge.rows(), charge.columns());
    for (int row = 0; row < charge.rows(); ++row) {
        for (int slice = 0; slice < charge.columns(); ++slice) {
            if (plane.rois[row][slice] != 0) {
                double const result = perceptron(patch_at(plane, charge, row, slice), network.refinement);
                corrections[row][slice] = plane.unit * result / std::hypot(1, result / network.most_correction);
            }
        }
    }
    return corrections;
}

Matrix<double> correct_slowly(Matrix<double> gauss, Matrix<double> const& rois, Matrix<double> const& corrections)
{
    for (int row = 0; row < gauss.rows(); ++row) {
        for (int tick = 0; tick < gauss.columns(); ++tick) {
            int const own = tick / ticks_per_slice;
            double const from_middle = (tick % ticks_per_slice - 1.5) / ticks_per_slice;
            int const beside = std::clamp(from_middle < 0 ? own - 1 : own + 1, 0, rois.columns() - 1);
            gauss[row][tick] -= rois[row][own] * std::lerp(corrections[row][own], corrections[row][beside],
                                                           rois[row][beside] * std::abs(from_middle));
        }
    }
    return gauss;
}

} // namespace wirespeed::test
