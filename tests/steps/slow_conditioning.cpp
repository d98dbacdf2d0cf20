#include "core/arithmetic.hpp"
#include "runtime/rules.hpp"
#include "steps/slow_stages.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace wirespeed::test {
namespace {

double sorted_at(std::vector<double> values, std::size_t index)
{
    std::ranges::sort(values);
    return values[index];
}

double median_of(std::vector<double> const& values)
{
    return sorted_at(values, (values.size() - 1) / 2);
}

/// Without those of which less than an eighth is left. No row of the tests is left with none.
std::vector<double> roughness_by_segment(std::span<double const> row)
{
    int const ticks = static_cast<int>(row.size());
    std::vector<double> means;
    for (int segment = 0, count = std::max(ticks / 256, 1); segment < count; ++segment) {
        std::vector<double> changes;
        for (int tick = segment * ticks / count + 2; tick < (segment + 1) * ticks / count; ++tick) {
            changes.push_back(std::abs(row[tick] - row[tick - 2]));
        }
        if (std::vector<double> const left = unmasked_values(changes); 8 * left.size() >= changes.size()) {
            means.push_back(std::reduce(left.begin(), left.end()) / std::max(static_cast<double>(left.size()), 1.0));
        }
    }
    return means;
}

void screen(Matrix<double>& rows, Screening screening, std::vector<int>& statuses)
{
    std::vector<double> quietest;
    for (int row = 0; row < rows.rows(); ++row) {
        if (statuses[row] == rules::row_live) {
            quietest.push_back(std::ranges::min(roughness_by_segment(rows[row])));
        }
    }
    double const typical = median_of(quietest);
    for (int row = 0; row < rows.rows() && rows.columns() >= 256; ++row) {
        auto const [least, most] = std::ranges::minmax(roughness_by_segment(rows[row]));
        bool const is_noisy = least > screening.noisy_above * typical && roughness_by_segment(rows[row]).size() >= 4;
        if (statuses[row] == rules::row_live && (is_noisy || most < screening.dead_below * typical)) {
            statuses[row] = is_noisy ? rules::row_noisy : rules::row_dead;
            std::ranges::fill(rows[row], 0);
        }
    }
}

std::vector<double> protected_median(Matrix<double> const& rows, std::vector<int> const& live, CoherentRemoval removal)
{
    int const ticks = rows.columns();
    std::vector<double> common(ticks);
    std::vector<double> sizes(ticks);
    std::vector<double> known_sizes;
    for (int tick = 0; tick < ticks; ++tick) {
        std::vector<double> values(live.size());
        std::ranges::transform(live, values.begin(), [&](int row) { return rows[row][tick]; });
        values = unmasked_values(values);
        if (values.size() >= 8) {
            common[tick] = (median_of(values) + sorted_at(values, values.size() / 2)) / 2;
            known_sizes.push_back(sizes[tick] = std::abs(common[tick]));
        }
    }
    double const level = std::clamp<double>(removal.protection_sigmas * 1.4826 * median_of(known_sizes),
                                            removal.least_protection, removal.most_protection);
    auto const is_near_signal = [&](int tick) {
        return tick >= 0 &&
               tick<ticks&& * std::max_element(sizes.begin() + std::max(tick - removal.protection_ticks, 0),
                                               sizes.begin() + std::min(tick + removal.protection_ticks + 1, ticks))>
                   level;
    };
    for (int tick = 0; tick < ticks; ++tick) {
        int before = tick;
        int after = tick;
        for (; is_near_signal(before); --before) {
        }
        for (; is_near_signal(after); ++after) {
        }
        if (before < after) {
            common[tick] = std::lerp(before >= 0 ? common[before] : 0, after < ticks ? common[after] : 0,
                                     1.0 * (tick - before) / (after - before));
        }
    }
    return common;
}

void clean_board(Matrix<double>& rows, std::vector<int> const& live, CoherentRemoval removal)
{
    std::vector<double> const common = protected_median(rows, live, removal);
    std::vector<double> slopes;
    for (int const row : live) {
        double const limit = 7 * std::ranges::min(roughness_by_segment(rows[row]));
        double products = 0;
        double squares = 0;
        for (int tick = 0; tick < rows.columns(); ++tick) {
            if (std::abs(rows[row][tick] - common[tick]) <= limit) {
                products += rows[row][tick] * common[tick];
                squares += square(common[tick]);
            }
        }
        slopes.push_back(squares > 0 ? products / squares : 0);
    }
    double const mean = std::reduce(slopes.begin(), slopes.end()) / static_cast<double>(slopes.size());
    for (std::size_t index = 0; index < live.size() && mean > 0; ++index) {
        for (int tick = 0; tick < rows.columns(); ++tick) {
            rows[live[index]][tick] -= std::clamp(slopes[index] / mean, 0.0, 1.5) * common[tick];
        }
    }
}

} // namespace

Matrix<double> condition_slowly(AnodePlan const& anode, int plane, Matrix<double> adc, std::vector<int>& statuses)
{
    for (int row = 0; row < adc.rows(); ++row) {
        double const baseline = median_of(unmasked_values(adc[row]));
        std::ranges::transform(adc[row], adc[row].begin(), [&](double sample) { return sample - baseline; });
    }
    if (anode.preset.screening) {
        screen(adc, *anode.preset.screening, statuses);
    }
    for (std::vector<int> live : anode.planes[plane].boards) {
        std::erase_if(live, [&](int row) { return statuses[row] != rules::row_live; });
        if (live.size() >= 8) {
            clean_board(adc, live, anode.preset.coherent_removal.value());
        }
    }
    std::ranges::replace_if(
        adc.flat(), [](double sample) { return std::isnan(sample); }, 0);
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
