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

void Frame::centre(int plane)
{
    PlanePlan const& plan = plan_.planes[plane];
    Samples const& adc = job_.adc;
    for_each(divide_up(plan.rows, row_block), [&](int block, Scratch& scratch) {
        int const first = block * row_block;
        auto const source_rows =
            job_.source_rows.subspan(plan.first_row + first, std::min(row_block, plan.rows - first));
        adc.visit([&]<class T>(T const* samples) {
            bool const is_contiguous = adc.tick_stride == 1;
            scratch.first.reserve(is_contiguous ? 0 : sizeof(T) * row_block * adc.ticks);
            MatrixView const gathered(scratch.first.as<T>(), row_block, adc.ticks);
            if (!is_contiguous) {
                gather_rows(samples, adc, source_rows, gathered);
            }
            for (int row = 0; row < std::ssize(source_rows); ++row) {
                std::span<float> const target = centred(plane)[first + row];
                auto padding = target.begin();
                if (source_rows[row] >= 0) {
                    std::span<T const> const own(
                        is_contiguous ? samples + source_rows[row] * adc.row_stride : gathered[row].data(), adc.ticks);
                    float const baseline = median(own, scratch.second);
                    padding = std::ranges::transform(own, padding, [=](T sample) {
                                  return static_cast<float>(sample) - baseline;
                              }).out;
                }
                std::fill(padding, target.end(), 0.F);
                reports(plane)[first + row].status = source_rows[row] >= 0 ? rules::row_live : rules::row_absent;
            }
        });
    });
}

void Frame::transform(int plane)
{
    for_each(plan_.planes[plane].rows, [&](int row, Scratch& scratch) {
        std::span<Complex> const spectrum = spectra(plane)[row];
        auto padding = spectrum.begin();
        if (reports(plane)[row].status == rules::row_live) {
            transforms_.recorded.forward(centred(plane)[row].data(), scratch.spectrum.as<Complex>());
            padding = std::copy_n(scratch.spectrum.as<Complex>(), plan_.bins, padding);
        }
        std::fill(padding, spectrum.end(), Complex());
    });
}

} // namespace wirespeed::cpu
