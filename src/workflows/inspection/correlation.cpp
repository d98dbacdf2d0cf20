#include "workflows/inspection/correlation.hpp"

#include "core/arithmetic.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace wirespeed::inspection {
namespace {

/// Summed in lanes, which the compiler can put in vectors.
float dot(std::span<float const> left, std::span<float const> right)
{
    std::array<float, 16> lanes{};
    std::size_t tick = 0;
    for (; tick + lanes.size() <= left.size(); tick += lanes.size()) {
        for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
            lanes[lane] += left[tick + lane] * right[tick + lane];
        }
    }
    return std::inner_product(left.data() + tick, left.data() + left.size(), right.data() + tick,
                              std::reduce(lanes.begin(), lanes.end()));
}

/// Scaled so that the dot product of two is their correlation. Empty for a flat waveform.
std::vector<float> unit_vector(std::span<float const> noise)
{
    std::vector<float> unit(noise.size());
    std::ranges::transform(noise, unit.begin(), [](float sample) { return std::isnan(sample) ? 0 : sample; });
    float const norm = std::sqrt(dot(unit, unit));
    if (!std::isnormal(norm)) {
        return {};
    }
    std::ranges::transform(unit, unit.begin(), [&](float sample) { return sample / norm; });
    return unit;
}

} // namespace

void Correlation::cover(int first, int last)
{
    bool const is_new = sums_.rows() == 0;
    if (is_new || first < first_ || last > last_) {
        first_ = is_new ? first : std::min(first, first_);
        last_ = is_new ? last : std::max(last, last_);
        width_ = divide_up(last_ - first_ + 1, most_bins);
        int const bins = divide_up(last_ - first_ + 1, width_);
        sums_ = pairs_ = Matrix<float>(bins, bins);
    }
}

// The sum over all pairs from two bins is the dot product of the bins' summed unit vectors.
void Correlation::add(std::span<std::int32_t const> channels, MatrixView<float const> noise, Threads& threads)
{
    cover(channels.front(), channels.back());
    Matrix<float> summed(sums_.rows(), noise.columns());
    std::vector<float> members(sums_.rows());
    std::vector<float> previous;
    for (int row = 0; row < noise.rows(); ++row) {
        std::vector<float> unit = unit_vector(noise[row]);
        if (!unit.empty()) {
            int const bin = (channels[row] - first_) / width_;
            std::ranges::transform(unit, summed[bin], summed[bin].begin(), std::plus());
            ++members[bin];
            if (!previous.empty() && channels[row] == channels[row - 1] + 1) {
                neighbour_sum_ += dot(unit, previous);
                ++neighbour_pairs_;
            }
        }
        previous = std::move(unit);
    }
    threads.for_each(sums_.rows(), [&](int bin, int /*slot*/) {
        for (int other = 0; other <= bin; ++other) {
            float const selves = other == bin && width_ > 1 ? members[bin] : 0;
            sums_[bin][other] += dot(summed[bin], summed[other]) - selves;
            pairs_[bin][other] += members[bin] * members[other] - selves;
        }
    });
}

Matrix<float> Correlation::matrix() const
{
    Matrix<float> means(sums_.rows(), sums_.rows());
    for (int bin = 0; bin < means.rows(); ++bin) {
        for (int other = 0; other <= bin; ++other) {
            means[bin][other] = means[other][bin] = pairs_[bin][other] > 0 ? sums_[bin][other] / pairs_[bin][other] : 0;
        }
    }
    return means;
}

double Correlation::between_neighbours() const
{
    return neighbour_pairs_ > 0 ? neighbour_sum_ / neighbour_pairs_ : NAN;
}

} // namespace wirespeed::inspection
