#include "core/simd.hpp"
#include "runtime/cpu/select.hpp"
#include "runtime/mask.hpp"
#include "steps/baseline/baseline.hpp"
#include "steps/baseline/gather.hpp"
#include "steps/mask/mask.hpp"
#include "steps/unpack/unpack.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

namespace wirespeed::steps {
namespace {

/// Rows taken together. In Fortran order they share cache lines, so they are turned round in one pass.
constexpr int row_block = 64;

template <class T>
WIRESPEED_VECTORISED void subtract_pedestal(std::span<T const> samples, float pedestal, float* target)
{
    std::ranges::transform(samples, target, [=](T sample) { return static_cast<float>(sample) - pedestal; });
}

/// Fills as much of `target` as there are samples, unless one of them is not finite.
template <class T>
void centre(std::span<T const> samples, MaskWord const* masked, RowReport& report, std::span<float> target,
            cpu::Scratch& scratch)
{
    std::span<T const> const kept = unmasked(samples, masked, scratch.waveform);
    if (!are_finite(kept)) {
        for (; std::isfinite(samples[report.bad_tick]) || rules::is_set(masked, report.bad_tick); ++report.bad_tick) {
        }
        report.status = rules::row_not_finite;
        report.bad_sample = samples[report.bad_tick];
        return;
    }
    float const baseline = report.pedestal = cpu::median(kept, scratch.second);
    subtract_pedestal(samples, baseline, target.data());
    fill_masked(target.first(samples.size()), masked, 0.F);
}

Samples samples_of(cpu::Frame const& frame)
{
    Samples adc = frame.job().adc.samples;
    if (is_reordered(frame.shape())) {
        Array<std::byte> const rows = adc_rows(frame.shape());
        adc.data = frame[rows].flat().data();
        adc.row_stride = static_cast<std::ptrdiff_t>(rows.pitch() / size_of(adc.type));
        adc.tick_stride = 1;
    }
    return adc;
}

} // namespace

void Baseline::run(cpu::Frame& frame) const
{
    Samples const adc = samples_of(frame);
    PlaneMasks const masks(frame, plane_);
    cpu::Rows<float> const rows = frame[centred(plane_, frame.shape())];
    frame.for_each(divide_up(plane_.rows, row_block), [&](int block, cpu::Scratch& scratch) {
        int const first = block * row_block;
        auto const source_rows = std::span(frame.job().source_rows)
                                     .subspan(plane_.first_row + first, std::min(row_block, plane_.rows - first));
        adc.visit([&]<class T>(T const* samples) {
            bool const is_contiguous = adc.tick_stride == 1;
            scratch.first.reserve(is_contiguous ? 0 : sizeof(T) * row_block * adc.ticks);
            MatrixView const gathered(scratch.first.as<T>(), row_block, adc.ticks);
            if (!is_contiguous) {
                gather_rows(samples, adc, source_rows, gathered);
            }
            for (int row = first; int const source : source_rows) {
                std::span<float> const target = rows.with_padding(plane_.padded_row_of[row]);
                if (masks.is_live(row)) {
                    T const* const own =
                        is_contiguous ? samples + source * adc.row_stride : gathered[row - first].data();
                    centre(std::span(own, adc.ticks), masks.ticks(row), masks.reports()[row], target, scratch);
                }
                std::ranges::fill(target.subspan(masks.is_live(row) ? adc.ticks : 0), 0.F);
                ++row;
            }
        });
    });
}

} // namespace wirespeed::steps
