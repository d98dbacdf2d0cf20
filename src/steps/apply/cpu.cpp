#include "runtime/mask.hpp"
#include "steps/apply/apply.hpp"
#include "steps/apply/rules.hpp"
#include "steps/mask/mask.hpp"

#include <vector>

namespace wirespeed::steps {

void Apply::run(cpu::Frame& frame) const
{
    int const ticks = frame.shape().ticks;
    cpu::Rows<MaskWord> const rois = frame[plane_.part_of(frame.shape().rois())];
    std::vector<std::size_t> starts = {frame.charge().size()};
    for (int row = 0; row < plane_.rows; ++row) {
        starts.push_back(starts.back());
        for_each_roi(rois[row], ticks, [&](int first, int end) { starts.back() += end - first; });
    }
    frame.charge().resize(starts.back());

    Rebaselining const& rule = plane_.preset().rebaselining;
    int const reach = rule.anchor_slices * ticks_per_slice;
    PlaneMasks const masks(frame, plane_);
    FilteredRows const filtered(frame, plane_);
    frame.for_each(plane_.rows, [&](int row, cpu::Scratch& scratch) {
        if (starts[row] == starts[row + 1]) {
            return;
        }
        float const* const waveform = filtered.waveform(row, gauss_, scratch);
        float* charge = &frame.charge()[starts[row]];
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
                *charge++ = rules::rebaselined(waveform[tick], tick - first, baseline, rule.clips_negative);
            }
        });
    });
}

} // namespace wirespeed::steps
