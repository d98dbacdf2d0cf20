#include "core/simd.hpp"
#include "runtime/cpu/select.hpp"
#include "steps/filter/filter.hpp"
#include "steps/gauge/gauge.hpp"
#include "steps/gauge/rules.hpp"
#include "steps/mask/mask.hpp"
#include "steps/threshold/threshold.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <vector>

namespace wirespeed::steps {
namespace {

WIRESPEED_VECTORISED float gauge_row(std::span<float const> values, MaskWord const* tight, MaskWord const* unquiet)
{
    int const slices = static_cast<int>(values.size());
    int sum = 0;
    int count = 0;
    for (int word = 0; word < word_count(slices); ++word) {
        MaskWord const kept = ~rules::skipped_slices(tight, unquiet, word);
        float const* const part = values.data() + std::ptrdiff_t{slices_per_word} * word;
        for (int bit = 0, end = std::min(slices_per_word, slices - word * slices_per_word); bit < end; ++bit) {
            int const counts = static_cast<int>(kept >> bit & 1U);
            sum += counts * (std::bit_cast<int>(std::abs(part[bit])) >> rules::gauge_shift);
            count += counts;
        }
    }
    return rules::sigma_from_sizes(std::bit_cast<float>(sum / std::max(count, 1) << rules::gauge_shift));
}

} // namespace

void Gauge::run(cpu::Frame& frame) const
{
    FrameShape const& shape = frame.shape();
    PlaneMasks const masks(frame, plane_);
    cpu::Rows<MaskWord> const marks = frame[tight(plane_, shape)];
    cpu::Rows<MaskWord> const unquiet = frame[unquiet_in(plane_, shape)];
    for (int const slicing : slicings_) {
        cpu::Rows<float> const values = frame[slices(plane_, shape, slicing)];
        std::span const noises = frame[row_noise(plane_, slicing)].flat();
        frame.for_each(plane_.rows, [&](int row, cpu::Scratch& /*scratch*/) {
            noises[row] = gauge_row(values[row], marks[row].data(), skipped_in(unquiet, masks, row));
        });
    }
    std::vector<float> live;
    for (int row = 0; float const noise : frame[row_noise(plane_, 0)].flat()) {
        if (masks.is_live(row++)) {
            live.push_back(noise);
        }
    }
    frame[noise_unit(plane_)][0][0] =
        std::max(live.empty() ? 0 : cpu::median(live, frame.scratch().first), plane_.anode->network.least_noise);
}

} // namespace wirespeed::steps
