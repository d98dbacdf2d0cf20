#include "core/simd.hpp"
#include "steps/shield/shield.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

namespace wirespeed::steps {
namespace {

/// One row's samples in a segment.
/// \param masked that segment's word of the row's mask
WIRESPEED_VECTORISED void add_to_shield_sums(std::span<float const> samples, MaskWord masked, float share, float sigma,
                                             std::span<float const> heights, std::span<rules::ShieldSums> sums)
{
    for (std::size_t tick = 0; tick < samples.size(); ++tick) {
        sums[tick] =
            rules::with_sample(sums[tick], samples[tick], (masked >> tick & 1U) != 0 ? 0 : share, sigma, heights[tick]);
    }
}

} // namespace

void RemoveShieldPulses::measure(std::span<Row const> rows, int segment, std::span<float> heights) const
{
    auto const sums_over = [&](std::span<Row const> some) {
        std::array<rules::ShieldSums, rules::segment_ticks> sums{};
        for (Row const& row : some) {
            if (row.is_live()) {
                add_to_shield_sums(row.samples.subspan(std::size_t{rules::segment_ticks} * segment, heights.size()),
                                   row.masked != nullptr ? row.masked[segment] : 0, shares()[row.index],
                                   rules::total_noise(row.noise), heights, sums);
            }
        }
        return sums;
    };
    std::vector<rules::Leanings> leanings(heights.size(), {rules::unknown(), -rules::unknown()});
    for (std::size_t section = 0; section < rules::shield_sections; ++section) {
        std::size_t const end = (section + 1) * rows.size() / rules::shield_sections;
        auto const sums = sums_over(rows.first(end).subspan(section * rows.size() / rules::shield_sections));
        std::ranges::transform(leanings, sums, leanings.begin(), rules::with_section);
    }
    for (int round = 0; round <= rules::height_rounds && std::ranges::any_of(leanings, rules::shows_pulse); ++round) {
        auto const sums = sums_over(rows);
        for (std::size_t tick = 0; tick < heights.size(); ++tick) {
            if (rules::shows_pulse(leanings[tick])) {
                heights[tick] = round < rules::height_rounds ? rules::next_height(sums[tick], heights[tick], round)
                                                             : rules::accepted_height(sums[tick], heights[tick]);
            }
        }
    }
}

void RemoveShieldPulses::run(cpu::Frame& frame) const
{
    std::vector<Row> const all = surveyed(frame);
    std::span const rows = std::span(all).first(shares().size());
    int const ticks = frame.shape().recorded_ticks;
    std::vector<float> heights(ticks);
    frame.for_each(frame.shape().segments(), [&](int segment, cpu::Scratch& /*scratch*/) {
        int const first = segment * rules::segment_ticks;
        measure(rows, segment, std::span(heights).subspan(first, std::min<int>(rules::segment_ticks, ticks - first)));
    });
    frame.for_each(static_cast<int>(rows.size()), [&](int index, cpu::Scratch& /*scratch*/) {
        Row const& row = rows[index];
        for (int tick = 0; tick < ticks && row.is_live(); ++tick) {
            if (heights[tick] != 0 && !rules::is_set(row.masked, tick)) {
                row.samples[tick] -= shares()[index] * heights[tick];
                row.report.is_cleaned = 1;
            }
        }
    });
}

} // namespace wirespeed::steps
