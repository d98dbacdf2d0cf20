#include "core/simd.hpp"
#include "runtime/mask.hpp"
#include "steps/screen/screen.hpp"

#include <algorithm>
#include <array>

namespace wirespeed::steps {
namespace {

/// Whether no segment is rough or still enough to need a closer look, as in most rows.
WIRESPEED_VECTORISED bool is_plainly_sound(rules::ScreenedRow row)
{
    int doubts = 0;
    for (int segment = 0; segment < row.segments.count; ++segment) {
        doubts |= static_cast<int>(row.segments.roughness[segment] > row.rough_above) |
                  static_cast<int>(row.segments.spread[segment] < row.stuck_below);
    }
    return doubts == 0;
}

} // namespace

rules::ScreenedRow ScreeningStep::screened(Row const& row)
{
    rules::AdcNoise const usual = rules::usual_noise(row.typical, row.facts);
    return {row.samples.data(),
            row.masked,
            row.findings,
            row.segments,
            row.ticks(),
            rules::rough_level(row.noise, usual),
            rules::stuck_level(usual),
            row.facts.sharpness};
}

void ScreenSegments::run(cpu::Frame& frame) const
{
    for_live_rows(frame, [&](Row const& row, cpu::Scratch& /*scratch*/) {
        rules::ScreenedRow const own = screened(row);
        for (int segment = 0; segment < row.segments.count; ++segment) {
            row.findings[segment] =
                rules::saturation_in(own, segment, -row.report.pedestal, full_scale() - row.report.pedestal);
        }
        if (is_plainly_sound(own)) {
            return;
        }
        std::array<unsigned, rules::most_segments> wild;
        rules::repair_row(own, wild.data(), {0, 1});
        for (int segment = 0; segment < row.segments.count; ++segment) {
            row.findings[segment] = rules::finding_in(own, segment, row.findings[segment]);
        }
    });
}

void MaskFaults::run(cpu::Frame& frame) const
{
    FrameShape const& shape = frame.shape();
    cpu::Rows<MaskWord> const ticks = frame[masked_ticks(shape)];
    cpu::Rows<MaskWord> const slices = frame[masked_slices(shape)];
    std::vector<Row> const rows = surveyed(frame);
    frame.for_each(shape.rows, [&](int index, cpu::Scratch& /*scratch*/) {
        Row const& row = rows[index];
        if (!row.is_live()) {
            return;
        }
        rules::FaultTally tally{};
        rules::mask_findings(screened(row), &row.report, ticks[index].data(), slices[index].data(), shape.slices,
                             rows_->ratio.processed, rows_->ratio.recorded * ticks_per_slice, &tally, {0, 1});
        if (!row.is_live()) {
            std::ranges::fill(row.samples, 0.F);
        } else if (row.report.faults > 0 && row.report.masked_ticks > 0) {
            fill_masked(row.samples, ticks[index].data(), 0);
        }
    });
}

void ScreenRows::run(cpu::Frame& frame) const
{
    Screening const screening = rows_->anode->preset.screening.value();
    for_live_rows(frame, [&](Row const& row, cpu::Scratch& /*scratch*/) {
        row.report.status =
            rules::verdict_on(row.segments, row.noise, row.typical, row.facts, !rows_->anode->expected_noise.empty(),
                              screening.dead_below, screening.noisy_above);
        if (!row.is_live()) {
            std::ranges::fill(row.samples, 0.F);
        }
    });
}

} // namespace wirespeed::steps
