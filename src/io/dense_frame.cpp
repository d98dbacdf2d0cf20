#include "io/dense_frame.hpp"

#include "core/check.hpp"
#include "core/limits.hpp"

#include <algorithm>
#include <cmath>

namespace wirespeed {

bool looks_like_charge(Samples const& samples)
{
    std::int64_t zeros = 0;
    std::int64_t others = 0;
    std::int64_t fractions = 0;
    for (int row = 0; samples.type == SampleType::float32 && row < samples.rows; row += 7) {
        for (int tick = row % 11; tick < samples.ticks; tick += 11) {
            float const sample = samples.at(row, tick);
            ++(sample == 0 ? zeros : others);
            fractions += sample > 0 && sample != std::trunc(sample) ? 1 : 0;
        }
    }
    constexpr int least_evidence = 100; // a test pulse on a flat baseline has fewer
    return zeros > others && fractions >= least_evidence && fractions >= others * 9 / 10;
}

void check_frame_size(std::int64_t rows, std::int64_t ticks)
{
    if (std::max(rows, ticks) > most_frame_samples || rows * ticks > most_frame_samples) {
        refuse("{} channels of {} ticks are beyond the limit of {} samples in a frame", rows, ticks,
               most_frame_samples);
    }
}

DenseFrame blank_frame(SampleType type, int rows, int ticks, bool by_rows, std::pmr::memory_resource* memory)
{
    check_frame_size(rows, ticks);
    NpyArray storage(type == SampleType::float32 ? ElementType::of<float>() : ElementType::of<std::int16_t>(),
                     by_rows ? Shape{rows, ticks} : Shape{ticks, rows}, memory);
    Samples const samples{storage.visit([](auto values) -> void const* { return values.data(); }),
                          type,
                          rows,
                          ticks,
                          by_rows ? ticks : 1,
                          by_rows ? 1 : rows};
    return {{}, samples, std::move(storage)};
}

void copy_samples(Samples const& source, Samples const& target, std::span<int const> source_rows)
{
    auto const copy = [&]<class T>(auto const* values, T* copies) {
        if (source.row_stride == 1 && target.row_stride == 1 && std::ranges::is_sorted(source_rows)) {
            for (int tick = 0; tick < target.ticks; ++tick) {
                std::copy_n(values + tick * source.tick_stride, target.rows, copies + tick * target.tick_stride);
            }
            return;
        }
        for (int row = 0; row < target.rows; ++row) {
            auto const* const from = values + (source_rows.empty() ? row : source_rows[row]) * source.row_stride;
            T* const to = copies + row * target.row_stride;
            if (source.tick_stride == 1 && target.tick_stride == 1) {
                std::copy_n(from, target.ticks, to);
                continue;
            }
            for (int tick = 0; tick < target.ticks; ++tick) {
                to[tick * target.tick_stride] = static_cast<T>(from[tick * source.tick_stride]);
            }
        }
    };
    source.visit([&](auto const* values) {
        target.visit([&]<class T>(T const* copies) { copy(values, const_cast<T*>(copies)); });
    });
}

} // namespace wirespeed
