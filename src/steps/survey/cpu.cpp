#include "core/simd.hpp"
#include "runtime/cpu/select.hpp"
#include "steps/survey/survey.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <vector>

namespace wirespeed::steps {
namespace {

constexpr std::array members = {&rules::AdcNoise::fine, &rules::AdcNoise::slow, &rules::AdcNoise::roughness};

WIRESPEED_VECTORISED void summarise_row(float const* row, MaskWord const* masked, int ticks, rules::Segments segments)
{
    for (int segment = 0; segment < segments.count; ++segment) {
        int const first = segment * rules::segment_ticks;
        if (rules::are_usable(masked, ticks, first - 2, first + rules::segment_ticks + 2)) {
            rules::store_summary(segments, segment, rules::summarise(row + first, true, true));
        } else {
            rules::survey_segment(row, masked, ticks, segments, segment);
        }
        segments.change[segment] =
            rules::change_from(segment > 0 ? segments.mean[segment - 1] : rules::unknown(), segments.mean[segment]);
    }
}

rules::AdcNoise measure_noise(rules::Segments segments, Buffer& scratch)
{
    rules::AdcNoise noise{};
    for (int scale = 0; scale < rules::noise_scales; ++scale) {
        std::span const values(std::array{segments.spread, segments.change, segments.roughness}[scale], segments.count);
        int const known = segments.count - static_cast<int>(std::ranges::count(values, rules::unknown()));
        int const quartile = std::bit_cast<int>(cpu::select(values, known / 4, scratch)) & rules::coarse_bits;
        noise.*members[scale] = rules::noise_from_quartile(std::bit_cast<float>(quartile), known, scale);
    }
    return noise;
}

WIRESPEED_VECTORISED void take_means(float const* row, MaskWord const* masked, std::span<float> cells)
{
    auto const take = [&](MaskWord const* skipped) {
        for (int cell = 0; cell < std::ssize(cells); ++cell) {
            float const* const ticks = row + std::ptrdiff_t{4} * cell;
            cells[cell] = rules::cell_of(ticks[0], ticks[1], ticks[2], ticks[3], skipped, cell);
        }
    };
    masked == nullptr ? take(nullptr) : take(masked); // so that the usual case is vectorised
}

} // namespace

void SurveyedStep::Row::take_cells() const
{
    take_means(samples.data(), masked, cells);
}

void TakeCells::run(cpu::Frame& frame) const
{
    for_live_rows(frame, [](Row const& row, cpu::Scratch& /*scratch*/) { row.take_cells(); });
}

void Survey::run(cpu::Frame& frame) const
{
    for_live_rows(frame, [&](Row const& row, cpu::Scratch& scratch) {
        if (!rules::needs_survey(row.report, is_repeat_)) {
            return;
        }
        summarise_row(row.samples.data(), row.masked, row.ticks(), row.segments);
        row.noise = measure_noise(row.segments, scratch.first);
        bool const is_known = row.noise.fine != rules::unknown();
        row.report.noise = is_known ? row.noise.fine / row.facts.noise : 0;
        row.report.pulses = static_cast<int>(
            std::ranges::count_if(std::span(row.segments.spread, row.segments.count),
                                  [&](float spread) { return rules::holds_pulse(spread, row.noise.fine); }));
    });

    std::vector<Row> const all = surveyed(frame);
    for (AnodePlan::Plane const& plane : rows_->anode->planes) {
        std::vector<Row const*> examples;
        for (Row const& row : std::span(all).subspan(plane.first_row, plane.rows)) {
            if (row.is_live() && row.noise.slow != rules::unknown()) {
                examples.push_back(&row);
            }
        }
        auto const is_plausible = [](Row const* row) { return rules::is_plausible(row->noise.fine, row->facts.noise); };
        if (!rows_->anode->expected_noise.empty() &&
            rules::are_enough_examples(static_cast<int>(std::ranges::count_if(examples, is_plausible)),
                                       static_cast<int>(examples.size()))) {
            std::erase_if(examples, std::not_fn(is_plausible));
        }
        std::vector<float> ratios(examples.size());
        for (auto const member : members) {
            std::ranges::transform(examples, ratios.begin(),
                                   [&](Row const* row) { return row->noise.*member / row->facts.noise; });
            all[plane.first_row].typical.*member =
                ratios.empty() ? rules::unknown() : cpu::median(ratios, frame.scratch().first);
        }
    }
}

} // namespace wirespeed::steps
