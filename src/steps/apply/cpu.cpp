#include "core/simd.hpp"
#include "runtime/mask.hpp"
#include "steps/apply/apply.hpp"
#include "steps/apply/rules.hpp"
#include "steps/mask/mask.hpp"

#include <algorithm>
#include <span>

namespace wirespeed::steps {
namespace {

/// Of the ticks from `first`, which starts a slice, up to `end`. It takes a whole slice at a time where it can.
rules::Anchor anchor_in_slices(std::span<float const> waveform, MaskWord const* rois, MaskWord const* masked,
                               int origin, TickSpan span)
{
    auto const [first, end] = span;
    int const ticks = static_cast<int>(waveform.size());
    int const whole_end = std::min(end, ticks / ticks_per_slice * ticks_per_slice);
    rules::Anchor anchor{};
    for (int tick = std::max(first, whole_end); tick < std::min(end, ticks); ++tick) {
        if (rules::can_anchor(rois, masked, ticks, tick)) {
            anchor = rules::extended_anchor(anchor, waveform[tick], tick - origin);
        }
    }
    for (int tick = std::max(first, 0); tick < whole_end; tick += ticks_per_slice) {
        if (rules::can_anchor(rois, masked, ticks, tick)) {
            anchor.samples += (waveform[tick] + waveform[tick + 1]) + (waveform[tick + 2] + waveform[tick + 3]);
            anchor.offsets += ticks_per_slice * (tick - origin) + (0 + 1 + 2 + 3);
            anchor.count += ticks_per_slice;
        }
    }
    return anchor;
}

/// Writes the charge of the ROI from tick `first` to `end`, and returns where that ends.
/// \param corrections  may be null
WIRESPEED_VECTORISED float* pack_roi(float const* waveform, float const* corrections, int first, int end,
                                     rules::Baseline baseline, bool clips_negative, float* charge)
{
    auto const pack = [&](auto const& corrected) {
#pragma omp simd
        for (int tick = first; tick < end; ++tick) {
            charge[tick - first] = rules::rebaselined(corrected(tick), tick - first, baseline, clips_negative);
        }
    };
    if (corrections == nullptr) {
        pack([&](int tick) { return waveform[tick]; });
    } else {
        pack([&](int tick) { return waveform[tick] - rules::correction_in(corrections, first, end, tick); });
    }
    return charge + (end - first);
}

} // namespace

void Apply::run(cpu::Frame& frame) const
{
    int const ticks = frame.shape().ticks;
    cpu::Rows<MaskWord> const rois = frame[plane_.part_of(frame.shape().rois())];
    cpu::Rows<float> const corrected = frame[own_corrections(frame.shape())];
    cpu::Rows<float> const charge = frame[row_charge(plane_, frame.shape(), output_)];
    PlaneMasks const masks(frame, plane_);
    Rebaselining const& rule = plane_.preset().rebaselining;
    int const reach = rule.anchor_slices * ticks_per_slice;
    auto const baseline_of = [&](int row, std::span<float const> waveform, int first, int end) {
        auto const anchor = [&](int start) {
            return anchor_in_slices(waveform, rois[row].data(), masks.slices(row), first, {start, start + reach});
        };
        TickSpan const part = rules::unmasked_part(masks.slices(row), first, end);
        return reach > 0 ? rules::baseline_through(anchor(first - reach), anchor(end))
                         : rules::baseline_within(part, first, waveform[part.first], waveform[part.end - 1]);
    };
    FilteredRows const filtered(frame, plane_);
    frame.for_each(plane_.rows, [&](int row, cpu::Scratch& scratch) {
        RowReport& report = masks.reports()[row];
        if (report.rois == 0) {
            return;
        }
        std::span<float const> const waveform(filtered.waveform(row, filters_[0], scratch), ticks);
        float* next = charge[row].data();
        for_each_roi(rois[row], ticks, [&](int first, int end) {
            next = pack_roi(waveform.data(), corrected.rows() > 0 ? corrected[row].data() : nullptr, first, end,
                            baseline_of(row, waveform, first, end), rule.clips_negative, next);
        });
        report.overflows |= static_cast<int>(!are_finite<float>({charge[row].data(), next}));
    });
}

} // namespace wirespeed::steps
