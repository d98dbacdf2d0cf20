#include "runtime/cpu/gather.hpp"

#include "core/simd.hpp"
#include "runtime/layer_rules.hpp"

#include <algorithm>

namespace wirespeed::cpu {
namespace {

/// Columns `first` to `end` of row `y` of a resampled tensor, written `step` floats apart.
struct Run {
    int y;
    int first;
    int end;
    float* target;
    std::size_t step;

    float* pixel(int x) const { return target + (x - first) * step; }
};

void copy_pixel(float const* source, int channels, float* target)
{
#pragma omp simd
    for (int channel = 0; channel < channels; ++channel) {
        target[channel] = source[channel];
    }
}

void read_plain(float const* arena, PlacedSource const& source, Run const& run)
{
    PlacedTensor const& tensor = source.tensor;
    if (run.step == static_cast<std::size_t>(tensor.channels)) {
        std::copy(arena + source.at(run.y, run.first), arena + source.at(run.y, run.end), run.target);
        return;
    }
    for (int x = run.first; x < run.end; ++x) {
        copy_pixel(arena + source.at(run.y, x), tensor.channels, run.pixel(x));
    }
}

void read_pooled(float const* arena, PlacedSource const& source, Run const& run)
{
    PlacedTensor const& tensor = source.tensor;
    int const channels = tensor.channels;
    for (int x = run.first; x < run.end; ++x) {
        float const* const upper = arena + source.at(2 * run.y, 2 * x);
        float const* const lower = arena + source.at(2 * run.y + 1, 2 * x);
        float* const target = run.pixel(x);
#pragma omp simd
        for (int channel = 0; channel < channels; ++channel) {
            float const a = upper[channel];
            float const b = upper[channels + channel];
            float const c = lower[channel];
            float const d = lower[channels + channel];
            target[channel] = std::max({a, b, c, d});
        }
    }
}

void read_nearest(float const* arena, PlacedSource const& source, Run const& run)
{
    PlacedTensor const& tensor = source.tensor;
    int const y = rules::nearest_pixel(run.y, source.whole.height, source.row_shrinkage());
    float const shrinkage = source.column_shrinkage();
    for (int x = run.first; x < run.end; ++x) {
        int const column = rules::nearest_pixel(x, source.whole.width, shrinkage);
        copy_pixel(arena + source.at(y, column), tensor.channels, run.pixel(x));
    }
}

void read_bilinear(float const* arena, PlacedSource const& source, Run const& run)
{
    PlacedTensor const& tensor = source.tensor;
    bool const corners = source.resampling == Resampling::bilinear_corners;
    rules::Tap const down = rules::linear_tap(run.y, source.whole.height, source.resampled.height, corners);
    for (int x = run.first; x < run.end; ++x) {
        rules::Tap const across = rules::linear_tap(x, source.whole.width, source.resampled.width, corners);
        float const* const a = arena + source.at(down.low, across.low);
        float const* const b = arena + source.at(down.low, across.high);
        float const* const c = arena + source.at(down.high, across.low);
        float const* const d = arena + source.at(down.high, across.high);
        float* const target = run.pixel(x);
#pragma omp simd
        for (int channel = 0; channel < tensor.channels; ++channel) {
            target[channel] = rules::blended(rules::blended(a[channel], b[channel], across.weight),
                                             rules::blended(c[channel], d[channel], across.weight), down.weight);
        }
    }
}

WIRESPEED_VECTORISED void read(float const* arena, PlacedSource const& source, Run const& run)
{
    switch (source.resampling) {
    case Resampling::none:
        return read_plain(arena, source, run);
    case Resampling::max_pool:
        return read_pooled(arena, source, run);
    case Resampling::nearest:
        return read_nearest(arena, source, run);
    case Resampling::bilinear:
    case Resampling::bilinear_corners:
        return read_bilinear(arena, source, run);
    }
}

} // namespace

void gather_line(float const* arena, std::span<PlacedSource const> sources, Extent extent, int y, int x, int count,
                 float* line)
{
    std::size_t step = 0;
    for (PlacedSource const& source : sources) {
        step += source.tensor.channels;
    }
    for (PlacedSource const& source : sources) {
        Extent const shift = source.shift;
        bool const has_row =
            y >= std::max(0, shift.height) && y < std::min(extent.height, shift.height + source.resampled.height);
        int const first = std::clamp(std::max(0, shift.width), x, x + count);
        int const end = has_row
                            ? std::clamp(std::min(extent.width, shift.width + source.resampled.width), first, x + count)
                            : first;
        for (auto const& [from, to] : {std::pair(x, first), std::pair(end, x + count)}) {
            for (int outside = from; outside < to; ++outside) {
                std::fill_n(line + (outside - x) * step, source.tensor.channels, 0.F);
            }
        }
        if (first < end) {
            read(arena, source,
                 {y - shift.height, first - shift.width, end - shift.width, line + (first - x) * step, step});
        }
        line += source.tensor.channels;
    }
}

} // namespace wirespeed::cpu
