#include "backend/cpu/frame.hpp"
#include "backend/cpu/select.hpp"

#include <algorithm>

namespace wirespeed::cpu {
namespace {

/// Rows taken together. In Fortran order they share cache lines, so they are turned round in one pass.
constexpr int row_block = 32;

template <class T>
void gather_rows(T const* samples, Samples const& adc, std::span<int const> source_rows, MatrixView<T> rows)
{
    constexpr int tick_block = 32;
    for (int first = 0; first < adc.ticks; first += tick_block) {
        int const count = std::min(tick_block, adc.ticks - first);
        for (int row = 0; row < std::ssize(source_rows); ++row) {
            T const* const source = samples + std::max(source_rows[row], 0) * adc.row_stride + first * adc.tick_stride;
            T* const target = &rows[row][first];
            for (int tick = 0; tick < count; ++tick) {
                target[tick] = source[tick * adc.tick_stride];
            }
        }
    }
}

} // namespace

void Frame::transform(int plane)
{
    PlanePlan const& plan = plan_.planes[plane];
    Samples const& adc = job_.adc;
    MatrixView<Complex> const target = spectra(plane);

    auto const transform_row = [&]<class T>(std::span<T const> samples, std::span<Complex> spectrum, Scratch& scratch) {
        float const baseline = median(samples, scratch.second);
        auto* const waveform = scratch.waveform.as<float>();
        std::ranges::transform(samples, waveform, [=](T sample) { return static_cast<float>(sample) - baseline; });
        std::fill(waveform + ticks_, waveform + plan_.length, 0.F);
        transforms_.ticks.forward(waveform, scratch.spectrum.as<Complex>());
        std::fill(std::copy_n(scratch.spectrum.as<Complex>(), plan_.bins, spectrum.begin()), spectrum.end(), Complex());
    };

    for_each(divide_up(plan.rows, row_block), [&](int block, Scratch& scratch) {
        int const first = block * row_block;
        auto const source_rows =
            job_.source_rows.subspan(plan.first_row + first, std::min(row_block, plan.rows - first));
        adc.visit([&]<class T>(T const* samples) {
            bool const is_contiguous = adc.tick_stride == 1;
            scratch.first.reserve(is_contiguous ? 0 : sizeof(T) * row_block * ticks_);
            MatrixView const gathered(scratch.first.as<T>(), row_block, ticks_);
            if (!is_contiguous) {
                gather_rows(samples, adc, source_rows, gathered);
            }
            for (int row = 0; row < std::ssize(source_rows); ++row) {
                if (source_rows[row] < 0) {
                    std::ranges::fill(target[first + row], Complex());
                    continue;
                }
                T const* const start =
                    is_contiguous ? samples + source_rows[row] * adc.row_stride : gathered[row].data();
                transform_row(std::span(start, ticks_), target[first + row], scratch);
            }
        });
    });
}

} // namespace wirespeed::cpu
