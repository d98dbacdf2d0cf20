#include "engine/masking.hpp"

#include "core/masks.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace wirespeed {

std::span<MaskedSpan const> of_channel(std::span<MaskedSpan const> sorted, std::int32_t channel)
{
    auto const found = std::ranges::equal_range(sorted, channel, {}, &MaskedSpan::channel);
    return {found.begin(), found.end()};
}

void clear_masked(ChargeFrame& frame)
{
    std::vector<MaskedSpan> const bad = bad_columns(frame.info, frame.ticks);
    std::vector<std::span<MaskedSpan const>> of_row(frame.rows());
    for (int row = 0; row < frame.rows() && !bad.empty(); ++row) {
        of_row[row] = of_channel(bad, frame.info.channels[row]);
        if (!of_row[row].empty() && of_row[row][0].end_tick - of_row[row][0].first_tick == frame.ticks) {
            frame.thresholds[row] = 0;
            if (frame.has_wiener()) {
                frame.noise[row] = 0;
            }
        }
    }
    auto const is_masked = [&](Roi const& roi) {
        return std::ranges::any_of(of_row[roi.row], [&](MaskedSpan const& span) {
            return span.first_tick < roi.first_tick + roi.ticks && span.end_tick > roi.first_tick;
        });
    };
    if (bad.empty() || std::ranges::none_of(frame.rois, is_masked)) {
        return;
    }

    ChargeFrame kept;
    kept.rois.reserve(frame.rois.size());
    kept.charge.reserve(frame.charge.size());
    for (std::size_t sample = 0; Roi const& roi : frame.rois) {
        for_unmasked(of_row[roi.row], roi.first_tick, roi.first_tick + roi.ticks, [&](int first, int end) {
            kept.rois.push_back({roi.row, first, end - first});
            kept.append_samples(frame, sample + (first - roi.first_tick), end - first);
        });
        sample += roi.ticks;
    }
    frame.rois = std::move(kept.rois);
    frame.charge = std::move(kept.charge);
    frame.wiener = std::move(kept.wiener);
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
