#include "core/simd.hpp"
#include "runtime/mask.hpp"
#include "steps/apply/apply.hpp"
#include "steps/apply/rules.hpp"
#include "steps/mask/mask.hpp"
#include "steps/refine/refine.hpp"

#include <algorithm>
#include <span>
#include <vector>

namespace wirespeed::steps {
namespace {

/// As `rules::anchor_over` for the whole slices from `first` up to `end`, a slice at a time.
rules::Anchor anchor_in_slices(std::span<float const> waveform, MaskWord const* rois, MaskWord const* masked,
                               int origin, int first, int end)
{
    int const ticks = static_cast<int>(waveform.size());
    int const whole_end = std::min(end, ticks / ticks_per_slice * ticks_per_slice);
    rules::Anchor anchor =
        rules::anchor_over(waveform.data(), rois, masked, ticks, origin, std::max(first, whole_end), end, 1);
    for (int tick = std::max(first, 0); tick < whole_end; tick += ticks_per_slice) {
        if (!rules::is_set(rois, tick / ticks_per_slice) && !rules::is_set(masked, tick / ticks_per_slice)) {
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
    std::vector<std::size_t> starts = {frame.charge().size()};
    PlaneMasks const masks(frame, plane_);
    for (int row = 0; row < plane_.rows; ++row) {
        starts.push_back(starts.back());
        for_each_roi(rois[row], ticks, [&](int first, int end) { starts.back() += outputs() * (end - first); });
    }
    frame.charge().resize(starts.back());

    Rebaselining const& rule = plane_.preset().rebaselining;
    int const reach = rule.anchor_slices * ticks_per_slice;
    cpu::Rows<float> const corrected = frame[corrections(plane_, frame.shape())];
    FilteredRows const filtered(frame, plane_);
    auto const pack = [&](int row, float const* waveform, float const* own, float*& charge) {
        for_each_roi(rois[row], ticks, [&](int first, int end) {
            int const origin = first;
            auto const anchor = [&](int start) {
                return anchor_in_slices(std::span(waveform, ticks), rois[row].data(), masks.slices(row), origin, start,
                                        start + reach);
            };
            rules::Baseline const baseline = reach > 0
                                                 ? rules::baseline_through(anchor(first - reach), anchor(end))
                                                 : rules::baseline_within(waveform, masks.slices(row), first, end);
            charge = pack_roi(waveform, own, first, end, baseline, rule.clips_negative, charge);
        });
    };
    frame.for_each(plane_.rows, [&](int row, cpu::Scratch& scratch) {
        float* charge = frame.charge().data() + starts[row];
        for (int output = 0; output < outputs() && starts[row] < starts[row + 1]; ++output) {
            pack(row, filtered.waveform(row, filters_[output], scratch),
                 output == 0 && corrected.rows() > 0 ? corrected[row].data() : nullptr, charge);
        }
        masks.reports()[row].overflows =
            static_cast<int>(!are_finite<float>({frame.charge().data() + starts[row], charge}));
    });
}

} // namespace wirespeed::steps
