#include "backend/cpu/frame.hpp"
#include "backend/cpu/select.hpp"
#include "backend/mask.hpp"
#include "core/simd.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace wirespeed::cpu {
namespace {

/// Sums are kept apart by tick modulo this, so that they vectorise and still round alike on every processor.
constexpr int lanes = 16;

template <class Term>
float sum_over(int first, int end, Term const& term)
{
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

/// In the quietest segment, and in the loudest.
WIRESPEED_VECTORISED std::pair<float, float> roughness(float const* row, int ticks)
{
    std::pair range(std::numeric_limits<float>::max(), 0.F);
    for (int segment = 0, count = rules::segment_count(ticks); segment < count; ++segment) {
        int const first = segment * ticks / count;
        int const end = (segment + 1) * ticks / count - rules::roughness_lag;
        float const mean =
            sum_over(first, end, [=](int tick) { return std::abs(row[tick + rules::roughness_lag] - row[tick]); }) /
            static_cast<float>(std::max(end - first, 1));
        range = {std::min(range.first, mean), std::max(range.second, mean)};
    }
    return range;
}

/// At each tick, of the `live` rows. Many ticks go through the sorting network side by side.
WIRESPEED_VECTORISED void take_medians(MatrixView<float const> rows, std::span<int const> live, BoardTable const& table,
                                       std::span<float> medians)
{
    constexpr std::size_t width = 64;
    std::array<std::array<float, width>, BoardLayout::most_channels> values{};
    for (std::size_t first = 0; first < medians.size(); first += width) {
        std::size_t const count = std::min(width, medians.size() - first);
        for (int place = 0; place < table.rows.columns(); ++place) {
            if (place < std::ssize(live)) {
                std::ranges::copy(rows[live[place]].subspan(first, count), values[place].begin());
            } else {
                values[place].fill(std::numeric_limits<float>::max());
            }
        }
        for (auto const [low, high] : table.sorting) {
            float* const lesser = values[low].data();
            float* const greater = values[high].data();
#pragma omp simd
            for (std::size_t tick = 0; tick < width; ++tick) {
                float const a = lesser[tick];
                float const b = greater[tick];
                lesser[tick] = a < b ? a : b;
                greater[tick] = a > b ? a : b;
            }
        }
        for (std::size_t tick = 0; tick < count; ++tick) {
            medians[first + tick] = (values[(live.size() - 1) / 2][tick] + values[live.size() / 2][tick]) / 2;
        }
    }
}

void protect_signal(std::span<float> common, CoherentRemoval const& removal, Scratch& scratch)
{
    int const ticks = static_cast<int>(common.size());
    std::span const sizes(scratch.waveform.as<float>(), common.size());
    std::ranges::transform(common, sizes.begin(), [](float value) { return std::abs(value); });
    float const level = rules::protection_level(median(sizes, scratch.first), removal.protection_sigmas,
                                                removal.least_protection, removal.most_protection);
    std::span const words(scratch.first.as<MaskWord>(), word_count(ticks));
    pack_row(words, ticks, [&](int tick) { return sizes[tick] > level; });
    for (rules::Stretch bridge{};
         (bridge = rules::next_bridge(words.data(), ticks, bridge.end, removal.protection_ticks)).first < ticks;) {
        for (int tick = bridge.first; tick < bridge.end; ++tick) {
            common[tick] = rules::bridged(common.data(), ticks, bridge, tick);
        }
    }
}

WIRESPEED_VECTORISED float slope_of(float const* row, float const* common, int ticks, float quietest)
{
    auto const counted = [=](int tick) {
        return rules::is_noise(row[tick], common[tick], quietest) ? common[tick] : 0.F;
    };
    float const squares = sum_over(0, ticks, [=](int tick) { return counted(tick) * common[tick]; });
    return squares > 0 ? sum_over(0, ticks, [=](int tick) { return counted(tick) * row[tick]; }) / squares : 0;
}

} // namespace

void Frame::condition(int plane)
{
    std::vector<float> quietest(plan_.planes[plane].rows);
    std::vector<float> loudest(quietest.size());
    for_each(plan_.planes[plane].rows, [&](int row, Scratch& /*scratch*/) {
        std::tie(quietest[row], loudest[row]) = roughness(centred(plane)[row].data(), job_.adc.ticks);
    });
    if (auto const& screening = plan_.anode->preset.screening) {
        screen(plane, *screening, quietest, loudest);
    }
    if (auto const& removal = plan_.anode->preset.coherent_removal) {
        remove_coherent_noise(plane, *removal, quietest);
    }
}

void Frame::screen(int plane, Screening screening, std::span<float const> quietest, std::span<float const> loudest)
{
    std::span<RowReport> const rows = reports(plane);
    std::vector<float> present;
    for (std::size_t row = 0; row < rows.size(); ++row) {
        if (rows[row].status != rules::row_absent) {
            present.push_back(quietest[row]);
        }
    }
    float const typical = present.empty() ? 0 : median(present, memory_.scratch.front().first);
    for (int row = 0; row < std::ssize(rows); ++row) {
        if (rows[row].status != rules::row_absent) {
            rows[row].status = rules::screened(quietest[row], loudest[row], typical, job_.adc.ticks,
                                               screening.dead_below, screening.noisy_above);
        }
        if (rows[row].status != rules::row_live) {
            std::ranges::fill(centred(plane)[row], 0.F);
        }
    }
}

void Frame::remove_coherent_noise(int plane, CoherentRemoval removal, std::span<float const> quietest)
{
    BoardTable const& table = plan_.anode->boards[plane];
    MatrixView<float> const rows = centred(plane);
    int const ticks = job_.adc.ticks;
    for_each(table.rows.rows(), [&](int board, Scratch& scratch) {
        std::vector<int> live;
        std::ranges::copy_if(table.rows[board], std::back_inserter(live),
                             [&](int row) { return row >= 0 && reports(plane)[row].status == rules::row_live; });
        if (live.size() < rules::least_rows_on_board) {
            return;
        }
        scratch.second.reserve(sizeof(float) * ticks);
        std::span const common(scratch.second.as<float>(), ticks);
        take_medians(rows, live, table, common);
        protect_signal(common, removal, scratch);

        std::array<float, BoardLayout::most_channels> slopes{};
        float sum = 0;
        for (std::size_t place = 0; place < live.size(); ++place) {
            sum += slopes[place] = slope_of(rows[live[place]].data(), common.data(), ticks, quietest[live[place]]);
        }
        for (std::size_t place = 0; place < live.size(); ++place) {
            float const share = rules::coupling(slopes[place], sum / static_cast<float>(live.size()));
            std::span<float> const row = rows[live[place]];
            std::ranges::transform(row, common, row.begin(),
                                   [=](float own, float shared) { return own - share * shared; });
        }
    });
}

} // namespace wirespeed::cpu
