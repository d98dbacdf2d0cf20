#include "core/frame.hpp"

#include <algorithm>
#include <cassert>

namespace wirespeed {

Samples Samples::of(MatrixView<std::int16_t const> rows)
{
    return {rows.data(), SampleType::int16, rows.rows(), rows.columns(), rows.columns(), 1};
}

Samples Samples::of(MatrixView<float const> rows)
{
    return {rows.data(), SampleType::float32, rows.rows(), rows.columns(), rows.columns(), 1};
}

Samples Samples::row_range(int first, int count) const
{
    assert(first >= 0 && first + count <= rows);
    Samples range = *this;
    range.data = visit([&](auto const* values) -> void const* { return values + first * row_stride; });
    range.rows = count;
    return range;
}

Samples Samples::tick_range(int first, int count) const
{
    assert(first >= 0 && first + count <= ticks);
    Samples range = *this;
    range.data = visit([&](auto const* values) -> void const* { return values + first * tick_stride; });
    range.ticks = count;
    return range;
}

float Samples::at(int row, int tick) const
{
    return visit([&](auto const* values) { return static_cast<float>(values[row * row_stride + tick * tick_stride]); });
}

void ChargeFrame::append_samples(ChargeFrame const& source, std::size_t first, std::size_t count)
{
    charge.insert(charge.end(), source.charge.data() + first, source.charge.data() + first + count);
    if (source.has_wiener()) {
        wiener.insert(wiener.end(), source.wiener.data() + first, source.wiener.data() + first + count);
    }
}

void ChargeFrame::fill(MatrixView<float> dense) const
{
    assert(dense.rows() == rows() && dense.columns() == ticks);
    std::ranges::fill(dense.flat(), 0.F);
    float const* next = charge.data();
    for (Roi const& roi : rois) {
        std::copy_n(next, roi.ticks, &dense[roi.row][roi.first_tick]);
        next += roi.ticks;
    }
}

Matrix<float> ChargeFrame::dense() const
{
    Matrix<float> result(rows(), ticks);
    fill(result.view());
    return result;
}

} // namespace wirespeed
