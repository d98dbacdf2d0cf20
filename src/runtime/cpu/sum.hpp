#pragma once

#include <array>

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

} // namespace wirespeed::cpu
