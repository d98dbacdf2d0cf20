#include "steps/slow_stages.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace wirespeed::test {

Matrix<double> centre_slowly(Matrix<double> adc)
{
    for (int row = 0; row < adc.rows(); ++row) {
        double const baseline = lower_median(unmasked_values(adc[row]));
        std::ranges::transform(adc[row], adc[row].begin(),
                               [&](double sample) { return std::isnan(sample) ? 0 : sample - baseline; });
    }
    return adc;
}

Matrix<double> resample_slowly(Matrix<double> const& rows, int length, TickRatio ratio)
{
    int const recorded = length / ratio.processed * ratio.recorded;
    Matrix<double> result(rows.rows(), length);
    for (int tick = 0; tick < length; ++tick) {
        for (int source = 0; source < rows.columns(); ++source) {
            double const phase = std::numbers::pi * (1.0 * tick * ratio.recorded / ratio.processed - source);
            int const bins = recorded / 2 * 2 + 1; // from minus to plus Nyquist
            double const weight =
                (phase == 0 ? bins : std::sin(phase * bins / recorded) / std::sin(phase / recorded)) / recorded;
            for (int row = 0; row < rows.rows(); ++row) {
                result[row][tick] += weight * rows[row][source];
            }
        }
    }
    return result;
}

} // namespace wirespeed::test
