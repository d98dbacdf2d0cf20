#include "backend/cpu/frame.hpp"
#include "backend/mask.hpp"

namespace wirespeed::cpu {

void Frame::apply(int plane)
{
    PlanePlan const& plan = plan_.planes[plane];
    MatrixView<MaskWord const> const rois = mask(plane, MaskKind::roi);
    std::vector<std::size_t> starts = {memory_.charge.size()};
    for (int row = 0; row < plan.rows; ++row) {
        starts.push_back(starts.back());
        for_each_roi(rois[row], ticks_, [&](int first, int end) { starts.back() += end - first; });
    }
    memory_.charge.resize(starts.back());

    Rebaselining const& rule = plan.rebaselining;
    int const reach = rule.anchor_slices * ticks_per_slice;
    Spectrum const& gauss = plan.filters.at("gauss");
    for_each(plan.rows, [&](int row, Scratch& scratch) {
        if (starts[row] == starts[row + 1]) {
            return;
        }
        float const* const waveform = filtered(plane, row, gauss, scratch);
        float* charge = &memory_.charge[starts[row]];
        for_each_roi(rois[row], ticks_, [&](int first, int end) {
            int const origin = first;
            auto const anchor = [&](int start) {
                return rules::anchor_over(waveform, rois[row].data(), ticks_, origin, start, start + reach, 1);
            };
            rules::Baseline const baseline = reach > 0 ? rules::baseline_through(anchor(first - reach), anchor(end))
                                                       : rules::baseline_within(waveform + first, end - first);
            for (int tick = first; tick < end; ++tick) {
                *charge++ = rules::rebaselined(waveform[tick], tick - first, baseline, rule.clips_negative);
            }
        });
    });
}

} // namespace wirespeed::cpu
