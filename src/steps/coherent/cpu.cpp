#include "core/simd.hpp"
#include "runtime/cpu/sum.hpp"
#include "runtime/mask.hpp"
#include "steps/coherent/coherent.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

namespace wirespeed::steps {
namespace {

WIRESPEED_VECTORISED rules::Link link_of(std::span<float const> own, float own_sigma, float const* next,
                                         float next_sigma)
{
    auto const [products, squares, count] = cpu::sums_over(0, static_cast<int>(own.size()), [=](int cell) {
        bool const is_next_noise = rules::is_within(next[cell], next_sigma); // a read behind && would not vectorise
        bool const counts = rules::is_within(own[cell], own_sigma) && is_next_noise;
        float const kept = counts ? own[cell] : 0;
        return std::array{kept * next[cell], kept * kept, counts ? 1.F : 0.F};
    });
    return count > 0 ? rules::Link{products / count, squares / count} : rules::Link{rules::unknown(), 0};
}

/// The standard deviation of those of `values` that are noise, starting from a `sigma` that is too large.
WIRESPEED_VECTORISED float noise_sigma(std::span<float const> values, float sigma, int rounds)
{
    for (int round = 0; round < rounds; ++round) {
        auto const [squares, count] = cpu::sums_over(0, static_cast<int>(values.size()), [=](int cell) {
            float const kept = rules::is_within(values[cell], sigma) ? values[cell] : 0;
            return std::array{kept * kept, rules::is_within(values[cell], sigma) ? 1.F : 0.F};
        });
        sigma = rules::clipped_sigma(squares, count);
    }
    return sigma;
}

constexpr int sorted_at_once = 64;
using SortedCells = std::array<std::array<float, sorted_at_once>, BoardLayout::most_channels>;

/// The unknown values come last.
inline float median_of(SortedCells const& values, int rows, int cell)
{
    int known = rows;
    for (; known > 0 && values[known - 1][cell] == rules::unknown(); --known) {
    }
    return known >= rules::least_group ? (values[(known - 1) / 2][cell] + values[known / 2][cell]) / 2
                                       : rules::unknown();
}

/// In each cell, of the rows that are known there. Many cells go through the sorting network side by side.
WIRESPEED_VECTORISED void take_medians(std::span<float const* const> cells,
                                       std::span<RemoveCoherent::Comparison const> sorting, std::span<float> medians)
{
    constexpr int width = sorted_at_once;
    SortedCells values{};
    int const rows = static_cast<int>(cells.size());
    for (int first = 0; first < std::ssize(medians); first += width) {
        int const count = std::min(width, static_cast<int>(medians.size()) - first);
        for (int row = 0; row < rows; ++row) {
            std::copy_n(cells[row] + first, count, values[row].begin());
        }
        for (auto const [low, high] : sorting) {
            float* const lesser = values[low].data();
            float* const greater = values[high].data();
            if (high >= rows) { // as if an unknown were there
                continue;
            }
#pragma omp simd
            for (int cell = 0; cell < width; ++cell) {
                float const a = lesser[cell];
                float const b = greater[cell];
                lesser[cell] = a < b ? a : b;
                greater[cell] = a > b ? a : b;
            }
        }
        for (int cell = 0; cell < count; ++cell) {
            medians[first + cell] = median_of(values, rows, cell);
        }
    }
}

/// Also marks the cells in which the row has signal.
WIRESPEED_VECTORISED rules::Coupling couple(std::span<float const> cells, std::span<float const> medians, float sigma,
                                            std::span<float> residuals, std::span<MaskWord> loud)
{
    int const count = static_cast<int>(cells.size());
    auto const [products, squares] = cpu::sums_over(0, count, [=](int cell) {
        bool const counts = rules::tells_share(cells[cell], medians[cell], sigma);
        float const median = counts ? medians[cell] : 0;
        return std::array{median * (counts ? cells[cell] : 0), median * median};
    });
    float const share = rules::share_from(products, squares);
    std::ranges::transform(cells, medians, residuals.begin(),
                           [=](float cell, float median) { return rules::residual_of(cell, median, share); });
    float const own = noise_sigma(residuals, sigma, 2);
    pack_row(loud, count, [&](int cell) { return rules::is_loud(cells[cell], medians[cell], share, own); });
    return {share, own * own};
}

/// The sums from which the shared noise comes, at each tick.
struct CommonSums {
    std::vector<float> samples;
    std::vector<float> shares;
    std::vector<float> rows;
};

WIRESPEED_VECTORISED void add_stretch(float const* row, int first, int end, rules::Coupling coupling, CommonSums& sums)
{
    float const weight = rules::weight_of(coupling);
    float* const samples = sums.samples.data();
    float* const shares = sums.shares.data();
    float* const rows = sums.rows.data();
#pragma omp simd
    for (int tick = first; tick < end; ++tick) {
        samples[tick] += weight * row[tick];
        shares[tick] += weight * coupling.share;
        rows[tick] += 1;
    }
}

WIRESPEED_VECTORISED void subtract_share(std::span<float> row, std::span<float const> common, float share)
{
    std::ranges::transform(row, common, row.begin(), [=](float own, float shared) { return own - share * shared; });
}

} // namespace

/// The work on one group, as the frame shows it.
class RemoveCoherent::Group {
  public:
    Group(RemoveCoherent const& step, std::span<Row const* const> rows)
        : step_(step), rows_(rows), ticks_(rows.front()->ticks()), words_(word_count(divide_up(ticks_, 4))),
          medians_(ticks_ / 4), work_(ticks_ / 4)
    {
    }

    void remove(std::span<rules::Link const> links)
    {
        float variances = 0;
        int linked = 0;
        float widest = 0;
        std::vector<float const*> live_cells;
        for (std::size_t place = 0; place < rows_.size(); ++place) {
            live_cells.insert(live_cells.end(), rows_[place]->is_live() ? 1 : 0, rows_[place]->cells.data());
            linked += links[place].covariance != rules::unknown() ? 1 : 0;
            variances += links[place].variance;
            widest += rows_[place]->is_live() ? rules::total_noise(rows_[place]->noise) : 0;
        }
        live_rows_ = static_cast<int>(live_cells.size());
        take_medians(live_cells, step_.sorting_, medians_);
        float const sigma = noise_sigma(medians_, widest / static_cast<float>(std::max(live_rows_, 1)), 3);
        float const gain = rules::removal_gain(sigma, variances / static_cast<float>(std::max(linked, 1)), live_rows_);
        if (gain == 0) {
            return;
        }
        std::vector<float> const common = estimate(protected_cells(sigma));
        for (std::size_t place = 0; place < rows_.size(); ++place) {
            if (Row const& row = *rows_[place]; row.is_live()) {
                subtract_share(row.samples, common, gain * couplings_[place].share);
                fill_masked(row.samples, row.masked, 0);
                row.take_cells();
                row.report.is_cleaned = 1;
            }
        }
    }

  private:
    std::vector<MaskWord> protected_cells(float sigma)
    {
        CoherentRemoval const& removal = step_.removal_;
        int const cells = ticks_ / 4;
        for (int cell = 0; cell < cells; ++cell) {
            work_[cell] = rules::curvature_at(medians_.data(), cells, cell);
        }
        float const curvature = removal.protection_sigmas * noise_sigma(work_, 2 * sigma, 3);
        float const level = rules::protection_level(sigma, removal.protection_sigmas, removal.least_protection,
                                                    removal.most_protection);
        std::vector<MaskWord> strays(words_);
        pack_row(strays, cells,
                 [&](int cell) { return rules::strays(medians_.data(), cells, cell, level, curvature); });
        std::vector<MaskWord> widened(words_);
        for (int word = 0; word < words_; ++word) {
            widened[word] = rules::widened_word(strays.data(), words_, word, divide_up(removal.protection_ticks, 4));
        }
        return widened;
    }

    /// [place][word], widened in time.
    Matrix<MaskWord> find_signal()
    {
        Matrix<MaskWord> signal(static_cast<int>(rows_.size()), words_);
        std::vector<MaskWord> loud(words_);
        for (int place = 0; Row const* const row : rows_) {
            couplings_.push_back({0, rules::unknown()});
            if (row->is_live()) {
                couplings_.back() = couple(row->cells, medians_, rules::total_noise(row->noise), work_, loud);
                for (int word = 0; word < words_; ++word) {
                    signal[place][word] = rules::widened_word(loud.data(), words_, word, rules::signal_reach);
                }
            }
            ++place;
        }
        return signal;
    }

    std::vector<float> estimate(std::vector<MaskWord> const& protection)
    {
        Matrix<MaskWord> const signal = find_signal();
        CommonSums sums{std::vector<float>(ticks_), std::vector<float>(ticks_), std::vector<float>(ticks_)};
        std::vector<MaskWord> used(words_);
        for (int place = 0, last = signal.rows() - 1; place <= last; ++place) {
            Row const& row = *rows_[place];
            for (int word = 0; word < words_; ++word) {
                used[word] = ~(protection[word] | signal[std::max(place - 1, 0)][word] | signal[place][word] |
                               signal[std::min(place + 1, last)][word]);
            }
            used.back() &= ~MaskWord(0) >> (32 * words_ - divide_up(ticks_, 4));
            for (int tick = 0;
                 row.masked != nullptr && (tick = rules::next_bit(row.masked, ticks_, tick, true)) < ticks_; ++tick) {
                used[tick / 128] &= ~(1U << (tick / 4 % 32));
            }
            for_each_roi(used, row.is_live() ? ticks_ : 0, [&](int first, int end) {
                add_stretch(row.samples.data(), first, end, couplings_[place], sums);
            });
        }
        for (int tick = 0; tick < ticks_; ++tick) {
            bool const is_known =
                rules::are_enough_rows(static_cast<int>(sums.rows[tick]), live_rows_) && sums.shares[tick] > 0;
            sums.samples[tick] = is_known ? sums.samples[tick] / sums.shares[tick] : rules::unknown();
        }
        std::vector<float> common = sums.samples;
        for (int tick = 0; tick < ticks_; ++tick) {
            common[tick] =
                common[tick] != rules::unknown() ? common[tick] : rules::bridged(sums.samples.data(), ticks_, tick);
        }
        return common;
    }

    RemoveCoherent const& step_;
    std::span<Row const* const> rows_;
    int ticks_;
    int words_;
    int live_rows_ = 0;
    std::vector<float> medians_;
    std::vector<float> work_;
    std::vector<rules::Coupling> couplings_;
};

void RemoveCoherent::run(cpu::Frame& frame) const
{
    int const places = static_cast<int>(list_.size());
    std::vector<Row> const all = surveyed(frame);
    std::vector<Row const*> rows(places);
    std::ranges::transform(list_, rows.begin(), [&](rules::GroupPlace place) { return &all[place.row]; });

    std::vector<rules::Link> links(places, {rules::unknown(), 0});
    frame.for_each(places, [&](int place, cpu::Scratch& /*scratch*/) {
        for (int next = place + 1; rows[place]->is_live() && next < std::min(place + 1 + rules::link_reach, places);
             ++next) {
            if (rows[next]->is_live()) {
                links[place] = link_of(rows[place]->cells, rules::total_noise(rows[place]->noise),
                                       rows[next]->cells.data(), rules::total_noise(rows[next]->noise));
                return;
            }
        }
    });
    std::vector<int> verdicts(places);
    for (int place = 0; place < places; ++place) {
        verdicts[place] = rules::link_verdict(links.data(), places, place, frame.shape().recorded_ticks / 4);
    }
    std::vector<int> starts;
    for (int place = 0; place <= places; ++place) {
        if (rules::starts_group(list_.data(), verdicts.data(), places, place)) {
            starts.push_back(place);
        }
    }

    frame.for_each(static_cast<int>(starts.size()) - 1, [&](int group, cpu::Scratch& /*scratch*/) {
        int const first = starts[group];
        if (int const size = starts[group + 1] - first; size >= rules::least_group && size <= sorted_size_) {
            Group(*this, std::span(rows).subspan(first, size)).remove(std::span(links).subspan(first, size));
        }
    });
}

} // namespace wirespeed::steps
