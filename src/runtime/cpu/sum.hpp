#pragma once

#include <array>
#include <numeric>

namespace wirespeed::cpu {

/// The sum of `term(index)` from `first` up to `end`. Sums are kept apart by index modulo 16, so that they vectorise
/// and still round alike on every processor.
template <class Term>
float sum_over(int first, int end, Term const& term)
{
    constexpr int lanes = 16;
    std::array<float, lanes> sums{};
    for (; first + lanes <= end; first += lanes) {
#pragma omp simd
        for (int lane = 0; lane < lanes; ++lane) {
            sums[lane] += term(first + lane);
        }
    }
    float total = 0;
    for (int lane = 0; lane < lanes; ++lane) {
        total += sums[lane] + (first + lane < end ? term(first + lane) : 0);
    }
    return total;
}

/// The same for several sums in one pass: `terms(index)` is a std::array.
template <class Terms>
auto sums_over(int first, int end, Terms const& terms)
{
    constexpr int lanes = 16;
    decltype(terms(0)) totals{};
    std::array<std::array<float, lanes>, totals.size()> sums{};
    auto const add = [&](int lane) {
        auto const values = terms(first + lane);
#pragma GCC unroll 8
        for (std::size_t which = 0; which < sums.size(); ++which) {
            sums[which][lane] += values[which];
        }
    };
    for (; first + lanes <= end; first += lanes) {
#pragma GCC unroll 1
        for (int lane = 0; lane < lanes; ++lane) {
            add(lane);
        }
    }
    for (int lane = 0; first + lane < end; ++lane) {
        add(lane);
    }
    for (std::size_t which = 0; which < sums.size(); ++which) {
        totals[which] = std::accumulate(sums[which].begin(), sums[which].end(), 0.F);
    }
    return totals;
}

} // namespace wirespeed::cpu
