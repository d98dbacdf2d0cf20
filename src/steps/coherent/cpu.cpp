#include "core/simd.hpp"
#include "runtime/cpu/select.hpp"
#include "runtime/cpu/sum.hpp"
#include "runtime/mask.hpp"
#include "steps/baseline/baseline.hpp"
#include "steps/coherent/coherent.hpp"
#include "steps/coherent/rules.hpp"
#include "steps/mask/mask.hpp"
#include "steps/screen/screen.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

namespace wirespeed::steps {
namespace {

/// A live row of a board.
struct BoardRow {
    std::span<float> samples;
    MaskWord const* masked;
    float quietest;
    float slope = 0;
};

/// At each tick, of the rows that are not masked there. Many ticks go through the sorting network side by side.
WIRESPEED_VECTORISED void take_medians(std::span<BoardRow const> rows, BoardTable const& table,
                                       std::span<float> medians)
{
    constexpr int width = 64;
    std::array<std::array<float, width>, BoardLayout::most_channels> values{};
    for (int first = 0; first < std::ssize(medians); first += width) {
        int const count = std::min(width, static_cast<int>(medians.size()) - first);
        for (int place = 0; place < table.rows.columns(); ++place) {
            if (place < std::ssize(rows)) {
                std::ranges::copy(rows[place].samples.subspan(first, count), values[place].begin());
                fill_masked(std::span(values[place]).first(count), rows[place].masked, rules::unknown(), first);
            } else {
                values[place].fill(rules::unknown());
            }
        }
        for (auto const [low, high] : table.sorting) {
            float* const lesser = values[low].data();
            float* const greater = values[high].data();
#pragma omp simd
            for (int tick = 0; tick < width; ++tick) {
                float const a = lesser[tick];
                float const b = greater[tick];
                lesser[tick] = a < b ? a : b;
                greater[tick] = a > b ? a : b;
            }
        }
        for (int tick = 0; tick < count; ++tick) {
            std::size_t known = rows.size();
            for (; known > 0 && values[known - 1][tick] == rules::unknown(); --known) {
            }
            medians[first + tick] = known >= rules::least_rows_on_board
                                        ? (values[(known - 1) / 2][tick] + values[known / 2][tick]) / 2
                                        : rules::unknown();
        }
    }
}

/// Also sets what is unknown to zero.
void protect_signal(std::span<float> common, CoherentRemoval const& removal, cpu::Scratch& scratch)
{
    int const ticks = static_cast<int>(common.size());
    auto* const sizes = scratch.waveform.as<float>();
    std::size_t known = 0;
    for (float& value : common) {
        sizes[known] = std::abs(value);
        known += value != rules::unknown() ? 1 : 0;
        value = value != rules::unknown() ? value : 0;
    }
    if (known == 0) {
        return;
    }
    float const level = rules::protection_level(cpu::median({sizes, known}, scratch.first), removal.protection_sigmas,
                                                removal.least_protection, removal.most_protection);
    std::span const words(scratch.spectrum.as<MaskWord>(), word_count(ticks));
    pack_row(words, ticks, [&](int tick) { return std::abs(common[tick]) > level; });
    for (rules::Stretch bridge{};
         (bridge = rules::next_bridge(words.data(), ticks, bridge.end, removal.protection_ticks)).first < ticks;) {
        for (int tick = bridge.first; tick < bridge.end; ++tick) {
            common[tick] = rules::bridged(common.data(), ticks, bridge, tick);
        }
    }
}

/// \param common  zero where the row is masked
WIRESPEED_VECTORISED float slope_of(float const* row, float const* common, int ticks, float quietest)
{
    auto const counted = [=](int tick) {
        return rules::is_noise(row[tick], common[tick], quietest) ? common[tick] : 0.F;
    };
    float const squares = cpu::sum_over(0, ticks, [=](int tick) { return counted(tick) * common[tick]; });
    return squares > 0 ? cpu::sum_over(0, ticks, [=](int tick) { return counted(tick) * row[tick]; }) / squares : 0;
}

void subtract_common(std::span<BoardRow> rows, std::span<float const> common, Buffer& room)
{
    auto const seen_by = [&](BoardRow const& row) -> std::span<float const> {
        if (row.masked == nullptr) {
            return common;
        }
        std::span const copy(room.as<float>(), common.size());
        std::ranges::copy(common, copy.begin());
        fill_masked(copy, row.masked, 0);
        return copy;
    };
    float sum = 0;
    for (BoardRow& row : rows) {
        sum += row.slope =
            slope_of(row.samples.data(), seen_by(row).data(), static_cast<int>(common.size()), row.quietest);
    }
    for (BoardRow const& row : rows) {
        float const share = rules::coupling(row.slope, sum / static_cast<float>(rows.size()));
        std::ranges::transform(row.samples, seen_by(row), row.samples.begin(),
                               [=](float own, float shared) { return own - share * shared; });
    }
}

} // namespace

void RemoveCoherent::run(cpu::Frame& frame) const
{
    PlaneMasks const masks(frame, plane_);
    cpu::Rows<float> const samples = frame[centred(plane_, frame.shape())];
    std::span<float const> const roughness = frame[quietest(plane_)][0];
    frame.for_each(boards_.rows.rows(), [&](int board, cpu::Scratch& scratch) {
        std::vector<BoardRow> rows;
        for (int const row : boards_.rows[board]) {
            if (row >= 0 && masks.is_live(row)) {
                rows.push_back({samples[plane_.padded_row_of[row]], masks.ticks(row), roughness[row]});
            }
        }
        if (rows.size() >= rules::least_rows_on_board) {
            scratch.second.reserve(sizeof(float) * samples.columns());
            std::span const common(scratch.second.as<float>(), samples.columns());
            take_medians(rows, boards_, common);
            protect_signal(common, removal_, scratch);
            subtract_common(rows, common, scratch.waveform);
        }
    });
}

} // namespace wirespeed::steps
