#include "core/simd.hpp"
#include "runtime/cpu/select.hpp"
#include "runtime/cpu/sum.hpp"
#include "steps/baseline/baseline.hpp"
#include "steps/mask/mask.hpp"
#include "steps/screen/rules.hpp"
#include "steps/screen/screen.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace wirespeed::steps {
namespace {

struct Roughness {
    float quietest = rules::unknown();
    float loudest = 0;
    int segments = 0;
};

WIRESPEED_VECTORISED Roughness roughness_of(float const* row, MaskWord const* masked, int ticks)
{
    auto const change = [=](int tick) { return std::abs(row[tick + rules::roughness_lag] - row[tick]); };
    auto const weight = [=](int tick) { return rules::is_unmasked_change(masked, tick) ? 1.F : 0.F; };
    Roughness found;
    for (int segment = 0, count = rules::segment_count(ticks); segment < count; ++segment) {
        int const first = segment * ticks / count;
        int const end = (segment + 1) * ticks / count - rules::roughness_lag;
        int const counted =
            masked == nullptr ? std::max(end - first, 0) : static_cast<int>(cpu::sum_over(first, end, weight));
        if (rules::can_judge_segment(counted, end - first)) {
            float const sum = masked == nullptr
                                  ? cpu::sum_over(first, end, change)
                                  : cpu::sum_over(first, end, [=](int tick) { return weight(tick) * change(tick); });
            float const mean = sum / static_cast<float>(std::max(counted, 1));
            found = {std::min(found.quietest, mean), std::max(found.loudest, mean), found.segments + 1};
        }
    }
    return found;
}

} // namespace

void Screen::run(cpu::Frame& frame) const
{
    int const ticks = frame.shape().recorded_ticks;
    PlaneMasks const masks(frame, plane_);
    cpu::Rows<float> const rows = frame[centred(plane_, frame.shape())];
    std::vector<Roughness> found(plane_.rows);
    frame.for_each(plane_.rows, [&](int row, cpu::Scratch& /*scratch*/) {
        if (masks.is_live(row)) {
            found[row] = roughness_of(rows[plane_.padded_row_of[row]].data(), masks.ticks(row), ticks);
        }
    });
    std::span<float> const least = frame[quietest(plane_)][0];
    std::ranges::transform(found, least.begin(), &Roughness::quietest);

    std::vector<float> judged(least.begin(), least.end());
    std::erase(judged, rules::unknown());
    if (!screening_ || judged.empty()) {
        return;
    }
    float const typical = cpu::median(judged, frame.scratch().first);
    for (int row = 0; row < plane_.rows; ++row) {
        if (int const status = rules::screened(found[row].quietest, found[row].loudest, found[row].segments, typical,
                                               ticks, screening_->dead_below, screening_->noisy_above);
            status != rules::row_live) {
            masks.reports()[row].status = status;
            std::ranges::fill(rows[plane_.padded_row_of[row]], 0.F);
        }
    }
}

} // namespace wirespeed::steps
