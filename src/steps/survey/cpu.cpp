#include "core/simd.hpp"
#include "runtime/cpu/select.hpp"
#include "steps/survey/survey.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <span>
#include <vector>

namespace wirespeed::steps {
namespace {

constexpr std::array members = {&rules::AdcNoise::fine, &rules::AdcNoise::slow, &rules::AdcNoise::roughness};

constexpr int surveyed_at_once = 16;
using Lanes = std::array<float, surveyed_at_once>;

/// What one sample adds to its segment's Summary, before any mean or root is taken.
rules::Summary terms_at(float const* x, float origin)
{
    float const level = x[0] - origin;
    return {level, level * level, rules::magnitude(rules::roughness_of(x[-2], x[-1], x[0], x[1], x[2])),
            rules::greater(rules::magnitude(x[1] - x[0]), rules::magnitude(x[0] - x[-1]))};
}

/// Halves each segment's lanes until one is left. All segments go through that together.
template <class Combine>
Lanes reduced(std::array<float, std::size_t{surveyed_at_once} * surveyed_at_once> const& lanes, Combine const& combine)
{
    Lanes results;
    for (int segment = 0; segment < surveyed_at_once; ++segment) {
        Lanes own;
#pragma GCC unroll 16
        for (int lane = 0; lane < surveyed_at_once; ++lane) {
            own[lane] = lanes[segment * surveyed_at_once + lane];
        }
#pragma GCC unroll 16
        for (int pair = 0; pair < surveyed_at_once - 1; ++pair) {
            own[pair] = combine(own[2 * pair % surveyed_at_once], own[(2 * pair + 1) % surveyed_at_once]);
        }
        results[segment] = own[surveyed_at_once - 2];
    }
    return results;
}

/// As `rules::summarise`, for 16 segments from `first` that have two more samples on either side.
void summarise_many(float const* row, rules::Segments segments, int first)
{
    constexpr int half = surveyed_at_once;
    static_assert(rules::segment_ticks == 2 * half);
    std::array<std::array<float, std::size_t{surveyed_at_once} * half>, 4> parts;
    auto& [sums, squares, roughness, rises] = parts;
    Lanes origins;
    for (int segment = 0; segment < surveyed_at_once; ++segment) {
        float const* const start = row + std::ptrdiff_t{first + segment} * rules::segment_ticks;
        prefetch({reinterpret_cast<std::byte const*>(start + 1024), sizeof(float) * rules::segment_ticks});
        origins[segment] = start[0];
#pragma omp simd
        for (int lane = 0; lane < half; ++lane) {
            rules::Summary const early = terms_at(start + lane, start[0]);
            rules::Summary const late = terms_at(start + half + lane, start[0]);
            parts[0][segment * half + lane] = early.mean + late.mean;
            parts[1][segment * half + lane] = early.spread + late.spread;
            parts[2][segment * half + lane] = rules::greater(early.roughness, late.roughness);
            parts[3][segment * half + lane] = rules::greater(early.rise, late.rise);
        }
    }
    auto const greater = [](float a, float b) { return rules::greater(a, b); };
    std::array const totals = {reduced(sums, std::plus()), reduced(squares, std::plus()), reduced(roughness, greater),
                               reduced(rises, greater)};
#pragma omp simd
    for (int segment = 0; segment < surveyed_at_once; ++segment) {
        rules::store_summary(segments, first + segment,
                             rules::summary_from(origins[segment], totals[0][segment], totals[1][segment],
                                                 totals[2][segment], totals[3][segment]));
    }
}

WIRESPEED_VECTORISED void summarise_row(float const* row, MaskWord const* masked, int ticks, rules::Segments segments)
{
    int const inner_end = (ticks - 2) / rules::segment_ticks; // from 1 up to this, segments have samples on both sides
    bool const has_many = inner_end > surveyed_at_once;
    for (int first = 1; has_many && first < inner_end; first += surveyed_at_once) {
        summarise_many(row, segments, std::min(first, inner_end - surveyed_at_once));
    }
    for (int segment = 0; segment < segments.count; ++segment) {
        int const first = segment * rules::segment_ticks;
        if (!has_many || !rules::are_usable(masked, ticks, first - 2, first + rules::segment_ticks + 2)) {
            rules::survey_segment(row, masked, ticks, segments, segment);
        }
    }
    segments.change[0] = rules::unknown();
#pragma omp simd
    for (int segment = 1; segment < segments.count; ++segment) {
        segments.change[segment] = rules::change_from(segments.mean[segment - 1], segments.mean[segment]);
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
