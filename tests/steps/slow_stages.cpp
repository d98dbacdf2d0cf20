#include "steps/slow_stages.hpp"

#include "core/fft.hpp"
#include "runtime/rules.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>

namespace wirespeed::test {
namespace {

using Signal = std::vector<std::complex<double>>;

constexpr double full_turn = 2 * std::numbers::pi;
constexpr int forward = -1;
constexpr int inverse = 1;

/// The plain sum, taken over each of a few interleaved parts first if the length allows, to keep long cases short.
Signal dft(Signal const& signal, int sign)
{
    std::size_t const length = signal.size();
    auto parts = static_cast<std::size_t>(std::sqrt(length));
    for (; length % parts != 0; --parts) {
    }
    Signal roots(length);
    for (std::size_t index = 0; index < length; ++index) {
        roots[index] = std::polar(1.0, sign * full_turn * static_cast<double>(index) / static_cast<double>(length));
    }
    Signal result(length);
    for (std::size_t part = 0; part < parts; ++part) {
        for (std::size_t alias = 0; alias < length / parts; ++alias) {
            std::complex<double> sum;
            for (std::size_t sample = part; sample < length; sample += parts) {
                sum += signal[sample] * roots[alias * (sample - part) % length];
            }
            for (std::size_t bin = alias; bin < length; bin += length / parts) {
                result[bin] += sum * roots[bin * part % length] / (sign == inverse ? static_cast<double>(length) : 1.0);
            }
        }
    }
    return result;
}

void dft_along_rows(Matrix<std::complex<double>>& values, int sign)
{
    for (int row = 0; row < values.rows(); ++row) {
        std::ranges::copy(dft({values[row].begin(), values[row].end()}, sign), values[row].begin());
    }
}

void dft_across_rows(Matrix<std::complex<double>>& values, int sign)
{
    for (int column = 0; column < values.columns(); ++column) {
        Signal signal(values.rows());
        for (int row = 0; row < values.rows(); ++row) {
            signal[row] = values[row][column];
        }
        signal = dft(signal, sign);
        for (int row = 0; row < values.rows(); ++row) {
            values[row][column] = signal[row];
        }
    }
}

double mean(std::span<double const> values)
{
    return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

/// The frequency of a bin, in cycles per sample, between -1/2 and 1/2.
double signed_frequency(int bin, int length)
{
    return static_cast<double>(2 * bin <= length ? bin : bin - length) / length;
}

Signal decimated(std::span<double const> waveform)
{
    Signal const whole = dft({waveform.begin(), waveform.end()}, forward);
    auto const slices = static_cast<int>(waveform.size()) / ticks_per_slice;
    Signal kept(slices);
    for (int bin = 0; bin < slices; ++bin) {
        kept[bin] = whole[2 * bin <= slices ? bin : whole.size() - (slices - bin)] / double{ticks_per_slice};
    }
    return dft(kept, inverse); // of the Nyquist bin, only the real part reaches the real part of this
}

} // namespace

Matrix<std::complex<double>> deconvolve_slowly(AnodePlan const& anode, int plane, Matrix<double> const& centred,
                                               int length)
{
    Matrix<double> const& response = anode.planes[plane].response;
    int const reach = response.rows() - 1;
    Matrix<std::complex<double>> result(centred.rows(), length);
    for (RowGroup const& group : anode.planes[plane].groups) {
        int const rows = group.is_ring ? group.rows : smooth_length(group.rows + 2 * reach);
        Matrix<std::complex<double>> data(rows, length);
        Matrix<std::complex<double>> kernel(rows, length);
        for (int row = 0; row < group.rows; ++row) {
            std::ranges::copy(centred[group.first_row + row], data[row].begin());
        }
        for (int offset = -reach; offset <= reach; ++offset) {
            std::ranges::copy(response[std::abs(offset)], kernel[(offset + rows) % rows].begin());
        }
        for (auto* const values : {&data, &kernel}) {
            dft_along_rows(*values, forward);
            dft_across_rows(*values, forward);
        }
        for (int row = 0; row < rows; ++row) {
            double const sigmas = signed_frequency(row, rows) / anode.preset.planes[plane].wire_filter_sigma;
            for (int bin = 0; bin < length; ++bin) {
                data[row][bin] *= std::exp(-0.5 * square(sigmas)) / kernel[row][bin];
            }
        }
        dft_across_rows(data, inverse);
        std::ranges::copy(data.view().row_range(0, group.rows).flat(), result[group.first_row].begin());
    }
    return result;
}

Matrix<double> filter_slowly(AnodePlan const& anode, Matrix<std::complex<double>> const& spectra,
                             TimeFilter const& filter, int ticks)
{
    Matrix<std::complex<double>> values = spectra;
    for (int bin = 0; bin < values.columns(); ++bin) {
        double const frequency = signed_frequency(bin, values.columns()) / anode.tick;
        auto const factor = std::polar(filter(std::abs(frequency)), -full_turn * frequency * anode.preset.delay);
        for (int row = 0; row < values.rows(); ++row) {
            values[row][bin] *= std::abs(frequency) < anode.preset.bandwidth ? factor : 0;
        }
    }
    dft_along_rows(values, inverse);
    Matrix<double> result(values.rows(), ticks);
    for (int row = 0; row < result.rows(); ++row) {
        std::ranges::transform(values[row].first(ticks), result[row].begin(), [](auto value) { return value.real(); });
    }
    return result;
}

Matrix<double> rebin_slowly(Matrix<double> const& waveforms, Rebin rebin)
{
    Matrix<double> slices(waveforms.rows(), waveforms.columns() / ticks_per_slice);
    for (int row = 0; row < slices.rows(); ++row) {
        Signal const smooth = rebin == Rebin::spectral ? decimated(waveforms[row]) : Signal();
        for (int slice = 0; slice < slices.columns(); ++slice) {
            auto const ticks =
                waveforms[row].subspan(static_cast<std::size_t>(ticks_per_slice) * slice, ticks_per_slice);
            slices[row][slice] = rebin == Rebin::spectral
                                     ? smooth[slice].real()
                                     : (rebin == Rebin::mean ? mean(ticks) : std::ranges::max(ticks));
        }
    }
    return slices;
}

double lower_median(std::span<double const> values)
{
    std::vector<double> sorted(values.begin(), values.end());
    std::ranges::sort(sorted);
    return sorted[(sorted.size() - 1) / 2];
}

std::vector<double> unmasked_values(std::span<double const> values)
{
    std::vector<double> kept(values.begin(), values.end());
    std::erase_if(kept, [](double value) { return std::isnan(value); });
    return kept;
}

std::vector<double> thresholds_slowly(Matrix<double> const& slices, std::vector<int> const& statuses,
                                      ThresholdRule const& rule)
{
    bool const is_robust = rule.estimator == NoiseEstimator::median;
    std::vector<double> levels(slices.rows(), rule.offset);
    std::vector<double> sigmas;
    for (int row = 0; row < slices.rows(); ++row) {
        std::vector<double> const values = unmasked_values(slices[row]);
        double const centre = is_robust ? lower_median(values) : mean(values);
        std::vector<double> deviations;
        double variance = 0;
        for (double const value : values) {
            deviations.push_back(std::abs(value - centre));
            variance += square(value - centre) / std::max(static_cast<double>(values.size()) - 1, 1.0);
        }
        levels[row] += is_robust ? centre : 0;
        sigmas.push_back(is_robust ? 1.4826 * lower_median(deviations) : std::sqrt(variance));
    }
    for (int row = 0; row < slices.rows(); ++row) {
        std::vector<double> near;
        for (int other = std::max(row - 16, 0); other < std::min(row + 17, slices.rows()); ++other) {
            near.insert(near.end(), statuses[other] == rules::row_live ? 1 : 0, sigmas[other]);
        }
        auto const kept = static_cast<double>(unmasked_values(slices[row]).size());
        double const typical = lower_median(near);
        double const errors = (sigmas[row] / typical - 1) / std::sqrt(3 / kept);
        double const own_share = std::clamp((square(errors) - 9) / 7, kept / slices.columns(), 1.0);
        levels[row] +=
            rule.factor *
            (kept < slices.columns() && typical > 0 ? std::lerp(typical, sigmas[row], own_share) : sigmas[row]);
    }
    return levels;
}

double gauge_slowly(std::span<double const> slices, std::span<double const> tight, std::span<double const> masked)
{
    std::vector<double> logarithms;
    for (int slice = 0, count = static_cast<int>(slices.size()); slice < count; ++slice) {
        int const word = slice / 32 * 32; // a tight slice reaches no further than its word of the mask
        bool const is_near = std::any_of(tight.begin() + std::max(slice - 2, word),
                                         tight.begin() + std::min({slice + 3, word + 32, count}), std::identity());
        if (!is_near && masked[slice] == 0) {
            logarithms.push_back(std::log(std::abs(slices[slice])));
        }
    }
    return logarithms.empty() ? 0 : std::exp(mean(logarithms)) / 0.53;
}

Matrix<double> coincide_slowly(std::vector<Cell> const& cells, PerPlane<Matrix<double>> const& tight, int plane)
{
    Matrix<double> seen(tight[plane].rows(), tight[plane].columns());
    for (Cell const& cell : cells) {
        for (int slice = 0; slice < seen.columns(); ++slice) {
            double others = 0;
            for (int other = 0; other < plane_count; ++other) {
                others += other != plane ? tight[other][cell[other]][slice] : 0;
            }
            if (others == 2) {
                seen[cell[plane]][slice] = 1;
            }
        }
    }
    return seen;
}

namespace {

/// Under the ROI from tick `first` to `last`.
double baseline_at(int tick, std::span<double const> row, std::span<double const> rois, std::span<double const> masked,
                   int first, int last, int reach)
{
    if (reach == 0) {
        for (; first < last && masked[first / ticks_per_slice] != 0; ++first) {
        }
        for (; first < last && masked[last / ticks_per_slice] != 0; --last) {
        }
        return last > first ? std::lerp(row[first], row[last], (tick - first) / (last - first + 0.0)) : 0;
    }
    // The mean tick and the mean value of the samples in a range that are in no ROI.
    auto const anchor = [&](int start) {
        std::vector<double> times;
        std::vector<double> values;
        for (int other = std::max(start, 0); other < std::min<std::ptrdiff_t>(start + reach, std::ssize(row));
             ++other) {
            if (rois[other / ticks_per_slice] == 0 && masked[other / ticks_per_slice] == 0) {
                times.push_back(other);
                values.push_back(row[other]);
            }
        }
        return times.empty() ? std::nullopt : std::optional(std::pair(mean(times), mean(values)));
    };
    auto const a = anchor(first - reach);
    auto const b = anchor(last + 1);
    if (a && b) {
        return std::lerp(a->second, b->second, (tick - a->first) / (b->first - a->first));
    }
    return a.value_or(b.value_or(std::pair(0.0, 0.0))).second;
}

} // namespace

Matrix<double> apply_slowly(Matrix<double> const& gauss, Matrix<double> const& rois, Matrix<double> const& masked,
                            Rebaselining const& rule)
{
    int const ticks = gauss.columns();
    Matrix<double> charge(gauss.rows(), ticks);
    for (int row = 0; row < gauss.rows(); ++row) {
        auto const is_inside = [&](int tick) {
            return tick >= 0 && tick < ticks && rois[row][tick / ticks_per_slice] != 0;
        };
        for (int tick = 0; tick < ticks; ++tick) {
            int first = tick;
            int last = tick;
            for (; is_inside(first - 1); --first) {
            }
            for (; is_inside(last + 1); ++last) {
            }
            double const value = gauss[row][tick] - baseline_at(tick, gauss[row], rois[row], masked[row], first, last,
                                                                rule.anchor_slices * ticks_per_slice);
            charge[row][tick] = !is_inside(tick) || (rule.clips_negative && value < 0) ? 0 : value;
        }
    }
    return charge;
}

} // namespace wirespeed::test
