#include "core/simd.hpp"
#include "runtime/mask.hpp"
#include "steps/apply/apply.hpp"
#include "steps/apply/rules.hpp"
#include "steps/mask/mask.hpp"
#include "steps/refine/refine.hpp"

#include <span>
#include <vector>

namespace wirespeed::steps {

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
                return rules::anchor_over(waveform, rois[row].data(), masks.slices(row), ticks, origin, start,
                                          start + reach, 1);
            };
            rules::Baseline const baseline = reach > 0
                                                 ? rules::baseline_through(anchor(first - reach), anchor(end))
                                                 : rules::baseline_within(waveform, masks.slices(row), first, end);
            for (int tick = first; tick < end; ++tick) {
                *charge++ = rules::rebaselined(waveform[tick] -
                                                   (own != nullptr ? rules::correction_in(own, first, end, tick) : 0),
                                               tick - first, baseline, rule.clips_negative);
            }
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
