#include "core/simd.hpp"
#include "runtime/cpu/sum.hpp"
#include "runtime/mask.hpp"
#include "steps/lines/lines.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <span>

namespace wirespeed::steps {
namespace {

WIRESPEED_VECTORISED void take_quiet_cells(std::span<float const> cells, float sigma, std::span<float> padded)
{
    auto const end = std::ranges::transform(cells, padded.begin(), [=](float cell) {
                         return rules::searched_cell(cell, sigma);
                     }).out;
    std::fill(end, padded.end(), 0.F);
}

/// The mean of floats' bits is nearly that of their logarithms.
WIRESPEED_VECTORISED void take_floors(float const* spectrum, std::span<float> floors)
{
    for (int block = 0; block < std::ssize(floors); ++block) {
        int sum = 0;
        for (int bin = block * rules::floor_bins; bin < (block + 1) * rules::floor_bins; ++bin) {
            sum += std::bit_cast<int>(rules::power_at(spectrum, bin)) >> rules::power_shift;
        }
        floors[block] = std::bit_cast<float>(sum / rules::floor_bins << rules::power_shift);
    }
}

/// In the block of bins from `first`, as few have.
WIRESPEED_VECTORISED bool has_power_above(float const* spectrum, int first, float const* thresholds, float floor)
{
    int above = 0;
    for (int bin = first; bin < first + rules::floor_bins; ++bin) {
        above |= static_cast<int>(rules::power_at(spectrum, bin) > thresholds[bin] * floor);
    }
    return above != 0;
}

/// \param row  with `unknown()` where it is masked
WIRESPEED_VECTORISED rules::Line refine(rules::Line line, std::span<float const> row)
{
    int const ticks = static_cast<int>(row.size());
    int const middle = ticks / 2;
    auto const sums = cpu::sums_over(0, ticks, [=](int tick) {
        rules::LineSums const terms = rules::line_terms(line, row[tick], static_cast<float>(tick - middle));
        return std::array{terms.count, terms.times, terms.time_squares, terms.cosines, terms.sines, terms.phases};
    });
    return rules::refined(line, std::bit_cast<rules::LineSums>(sums), ticks);
}

WIRESPEED_VECTORISED void subtract_line(rules::Line line, std::span<float> row)
{
    for (int tick = 0, ticks = static_cast<int>(row.size()), middle = ticks / 2; tick < ticks; ++tick) {
        row[tick] -= rules::line_at(line, static_cast<float>(tick - middle));
    }
}

void remove_line(float const* spectrum, int length, int bin, float sigma, std::span<float> row)
{
    rules::Line line{};
    for (int alias = 0;
         alias < 4 && !rules::explains(line, rules::power_at(spectrum, bin), static_cast<int>(row.size() / 4));
         ++alias) {
        rules::Line const tried = refine(rules::first_guess(spectrum, length, bin, alias, sigma), row);
        line = alias == 0 || rules::line_power(tried) > rules::line_power(line) ? tried : line;
    }
    for (int round = 0; round < rules::line_rounds; ++round) {
        line = refine(line, row);
    }
    subtract_line(line, row);
}

} // namespace

void RemoveLines::run(cpu::Frame& frame) const
{
    std::shared_ptr<cpu::RowFft const> const fft = frame.row_fft(length_);
    for_live_rows(frame, [&](Row const& row, cpu::Scratch& scratch) {
        float const sigma = rules::total_noise(row.noise);
        fill_masked(row.samples, row.masked, rules::unknown());
        take_quiet_cells(row.cells, sigma, {scratch.waveform.as<float>(), static_cast<std::size_t>(length_)});
        fft->forward(scratch.waveform.as<float>(), std::span(scratch.spectrum.as<Complex>(), fft->bins()),
                     scratch.transform);
        float const* const spectrum = scratch.spectrum.as<float>();
        std::span const floors(scratch.waveform.as<float>(), fft->bins() / rules::floor_bins);
        take_floors(spectrum, floors);

        int const blocks = static_cast<int>(floors.size());
        for (int bin = 0, found = 0; bin < fft->bins() && found < rules::most_lines; ++bin) {
            float const floor = rules::floor_at(floors.data(), blocks, bin);
            if (bin % rules::floor_bins == 0 && bin + rules::floor_bins <= fft->bins() &&
                !has_power_above(spectrum, bin, thresholds_.data(), floor)) {
                bin += rules::floor_bins - 1;
            } else if (rules::is_peak(spectrum, fft->bins(), bin, thresholds_[bin] * floor)) {
                remove_line(spectrum, length_, bin, sigma, row.samples);
                ++found;
                row.report.is_cleaned = 1;
            }
        }
        fill_masked(row.samples, row.masked, 0);
    });
}

} // namespace wirespeed::steps
