#include "core/simd.hpp"
#include "runtime/mask.hpp"
#include "steps/level/level.hpp"

#include <algorithm>
#include <span>

namespace wirespeed::steps {
namespace {

WIRESPEED_VECTORISED void subtract_baseline(std::span<float> samples, std::span<float const> baseline)
{
    int const count = static_cast<int>(baseline.size());
    int const ticks = static_cast<int>(samples.size());
    for (int first = 0; first < ticks; first += rules::segment_ticks / 2) {
        rules::StraightLine const line = rules::baseline_from(baseline.data(), count, first);
        float* const piece = &samples[first];
        __builtin_prefetch(piece + 1024);
        for (int tick = 0, end = std::min(rules::segment_ticks / 2, ticks - first); tick < end; ++tick) {
            piece[tick] -= line.level + line.slope * static_cast<float>(tick);
        }
    }
}

WIRESPEED_VECTORISED void track_baseline(rules::TrackedRow const& row)
{
    rules::Track track;
    rules::track_baseline(&track, row, {0, 1});
}

} // namespace

void TrackBaselines::run(cpu::Frame& frame) const
{
    cpu::Rows<float> const found = frame[baselines(frame.shape())];
    for_live_rows(frame, [&](Row const& row, cpu::Scratch& /*scratch*/) {
        rules::TrackedRow tracked{.segments = row.segments,
                                  .findings = row.findings,
                                  .baseline = found[row.index].data(),
                                  .own = row.noise,
                                  .usual = rules::usual_noise(row.typical, row.facts),
                                  .collects = row.facts.collects,
                                  .finds_dips = static_cast<int>(finds_dips())};
        std::copy_n(decays_.begin() + std::ptrdiff_t{rules::most_capacitors} * row.facts.plane, rules::most_capacitors,
                    tracked.decays);
        steps::track_baseline(tracked);
    });
}

void SubtractBaselines::run(cpu::Frame& frame) const
{
    FrameShape const& shape = frame.shape();
    PlaneMasks const masks(frame);
    cpu::Rows<float> const found = frame[baselines(shape)];
    cpu::Rows<MaskWord> const unquiet = frame[unquiet_slices(shape)];
    for_live_rows(frame, [&](Row const& row, cpu::Scratch& /*scratch*/) {
        subtract_baseline(row.samples, found[row.index]);
        fill_masked(row.samples, row.masked, 0);
        row.take_cells();
        for (int word = 0; MaskWord & bits : unquiet[row.index]) {
            bits = rules::unquiet_word(row.findings, shape.segments(), masks.slices(row.index), word++, shape.slices,
                                       rows_->ratio.processed, rows_->ratio.recorded * ticks_per_slice);
        }
    });
}

} // namespace wirespeed::steps
