#include "engine/masking.hpp"

#include "core/masks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

namespace wirespeed {
namespace {

bool overlaps(MaskedSpan const& span, Roi const& roi)
{
    return span.first_tick < roi.first_tick + roi.ticks && span.end_tick > roi.first_tick;
}

/// Calls `use(first, end)` for each part of a range of ticks that none of one channel's `spans` covers.
template <class Use>
void for_unmasked(std::span<MaskedSpan const> spans, int first, int end, Use const& use)
{
    for (MaskedSpan const& span : spans) {
        if (first < std::min(span.first_tick, end)) {
            use(first, std::min(span.first_tick, end));
        }
        first = std::max(first, span.end_tick);
    }
    if (first < end) {
        use(first, end);
    }
}

/// -1 if the frame lacks it.
int row_of(ChargeFrame const& frame, std::int32_t channel)
{
    auto const found = std::ranges::lower_bound(frame.info.channels, channel);
    return found != frame.info.channels.end() && *found == channel
               ? static_cast<int>(found - frame.info.channels.begin())
               : -1;
}

/// The positions of those of a frame's `rois` that any of the sorted spans reaches into, ascending.
std::vector<std::size_t> masked_rois(std::span<Roi const> rois, std::span<MaskedSpan const> bad,
                                     ChargeFrame const& frame)
{
    std::vector<std::size_t> positions;
    for (MaskedSpan const& span : bad) {
        for (Roi const& roi : std::ranges::equal_range(rois, row_of(frame, span.channel), {}, &Roi::row)) {
            if (std::size_t const position = &roi - rois.data();
                overlaps(span, roi) && (positions.empty() || positions.back() < position)) {
                positions.push_back(position);
            }
        }
    }
    return positions;
}

} // namespace

std::span<MaskedSpan const> of_channel(std::span<MaskedSpan const> sorted, std::int32_t channel)
{
    auto const found = std::ranges::equal_range(sorted, channel, {}, &MaskedSpan::channel);
    return {found.begin(), found.end()};
}

// The ROIs between two masked ones are copied all at once.
void take_unmasked(RoiSamples const& source, std::span<MaskedSpan const> bad, ChargeFrame& frame)
{
    frame.rois.reserve(source.rois.size() + bad.size());
    frame.charge.reserve(source.charge.size());
    frame.wiener.reserve(source.wiener.size());
    auto const take = [&](std::span<Roi const> rois, std::size_t first, std::size_t end) {
        frame.rois.insert(frame.rois.end(), rois.begin(), rois.end());
        frame.charge.insert(frame.charge.end(), source.charge.data() + first, source.charge.data() + end);
        if (!source.wiener.empty()) {
            frame.wiener.insert(frame.wiener.end(), source.wiener.data() + first, source.wiener.data() + end);
        }
    };
    std::size_t next = 0;
    std::size_t sample = 0; // the first of that ROI
    for (std::size_t const position : masked_rois(source.rois, bad, frame)) {
        std::span const whole = source.rois.subspan(next, position - next);
        std::size_t const start =
            std::transform_reduce(whole.begin(), whole.end(), sample, std::plus(), std::mem_fn(&Roi::ticks));
        take(whole, sample, start);
        Roi const& roi = source.rois[position];
        for_unmasked(of_channel(bad, frame.info.channels[roi.row]), roi.first_tick, roi.first_tick + roi.ticks,
                     [&](int first, int end) {
                         take(std::array{Roi{roi.row, first, end - first}}, start + (first - roi.first_tick),
                              start + (end - roi.first_tick));
                     });
        next = position + 1;
        sample = start + roi.ticks;
    }
    take(source.rois.subspan(next), sample, source.charge.size());
}

void clear_masked(ChargeFrame& frame)
{
    std::vector<MaskedSpan> const bad = bad_columns(frame.info, frame.ticks);
    for (MaskedSpan const& span : bad) {
        if (int const row = row_of(frame, span.channel); row >= 0 && span.end_tick - span.first_tick == frame.ticks) {
            frame.thresholds[row] = 0;
            if (frame.has_wiener()) {
                frame.noise[row] = 0;
            }
        }
    }
    if (!masked_rois(frame.rois, bad, frame).empty()) {
        take_unmasked({std::exchange(frame.rois, {}), std::exchange(frame.charge, {}), std::exchange(frame.wiener, {})},
                      bad, frame);
    }
}

std::vector<MaskedSpan> bad_columns(FrameInfo const& info, int ticks)
{
    std::span<MaskedSpan const> const given = spans_of(info.masks, bad_mask);
    std::vector<MaskedSpan> spans = moved_masks({{"", {given.begin(), given.end()}}}, info.first_tick,
                                                std::int64_t{info.first_tick} + ticks, -info.first_tick)
                                        .front()
                                        .spans;
    join_spans(spans);
    return spans;
}

FrameInfo resampled(FrameInfo info, TickRatio ratio)
{
    if (ratio == TickRatio()) {
        return info;
    }
    int const first = std::exchange(info.first_tick, static_cast<int>(std::floor(info.first_tick * ratio.stretch())));
    double const recorded_tick = std::exchange(info.tick_ns, info.tick_ns * ratio.recorded / ratio.processed);
    info.time_ns += first * recorded_tick - info.first_tick * info.tick_ns;
    return info;
}

MaskedSpan resampled(MaskedSpan span, int from, int to, int ticks, TickRatio ratio)
{
    auto const column = [&](int tick) {
        return std::clamp(tick - static_cast<double>(from), 0.0, static_cast<double>(ticks)) * ratio.processed /
               ratio.recorded;
    };
    return {span.channel, to + static_cast<int>(column(span.first_tick)),
            to + static_cast<int>(std::min(std::ceil(column(span.end_tick)), static_cast<double>(ratio.of(ticks))))};
}

} // namespace wirespeed
