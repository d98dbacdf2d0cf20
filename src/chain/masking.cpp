#include "chain/masking.hpp"

#include "core/masks.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

namespace wirespeed {
namespace {

std::span<MaskedSpan const> of_channel(std::span<MaskedSpan const> sorted, std::int32_t channel)
{
    auto const found = std::ranges::equal_range(sorted, channel, {}, &MaskedSpan::channel);
    return {found.begin(), found.end()};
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

void patch(Samples const& row, std::span<MaskedSpan const> spans)
{
    row.visit([&]<class T>(T const* samples) {
        std::vector<T> kept;
        for_unmasked(spans, 0, row.ticks, [&](int first, int end) {
            for (int tick = first; tick < end; ++tick) {
                kept.push_back(samples[tick * row.tick_stride]);
            }
        });
        std::erase_if(kept, [](T sample) { return std::isnan(sample); }); // they are refused later
        if (kept.empty()) {
            return;
        }
        auto const median = kept.begin() + (std::ssize(kept) - 1) / 2;
        std::ranges::nth_element(kept, median);
        for (MaskedSpan const& span : spans) {
            for (int tick = span.first_tick; tick < span.end_tick; ++tick) {
                const_cast<T*>(samples)[tick * row.tick_stride] = *median;
            }
        }
    });
}

} // namespace

std::optional<DenseFrame> silence(AnodeShare& share, std::vector<std::int32_t> const& channels,
                                  std::span<MaskedSpan const> bad, std::pmr::memory_resource* memory)
{
    std::optional<DenseFrame> copy;
    for (std::size_t row = 0; row < channels.size() && !bad.empty(); ++row) {
        std::span<MaskedSpan const> const spans = of_channel(bad, channels[row]);
        if (spans.empty() || share.source_rows[row] < 0) {
            continue;
        }
        if (spans[0].first_tick == 0 && spans[0].end_tick == share.adc.ticks) {
            share.source_rows[row] = -1;
            continue;
        }
        if (!copy) {
            copy = blank_frame(share.adc.type, share.adc.rows, share.adc.ticks, share.adc.tick_stride == 1, memory);
            copy_samples(std::exchange(share.adc, copy->samples), copy->samples);
        }
        patch(share.adc.row_range(share.source_rows[row], 1), spans);
    }
    return copy;
}

std::optional<DenseFrame> fetch_if_faulty(AnodeShare& share, std::span<MaskedSpan const> bad, CardArrays& arrays,
                                          std::pmr::memory_resource* memory)
{
    Samples& adc = share.adc;
    auto const is_whole = [&](MaskedSpan const& span) { return span.end_tick - span.first_tick == adc.ticks; };
    if (adc.ticks == 0 || (std::ranges::all_of(bad, is_whole) && arrays.are_finite(adc))) {
        return std::nullopt;
    }
    DenseFrame copy = blank_frame(adc.type, adc.rows, adc.ticks, adc.tick_stride == 1, memory);
    arrays.download(std::exchange(adc, copy.samples), copy.samples);
    return copy;
}

void clear_masked(ChargeFrame& frame)
{
    std::vector<MaskedSpan> const bad = bad_columns(frame.info, frame.ticks);
    if (bad.empty()) {
        return;
    }
    for (int row = 0; row < frame.rows(); ++row) {
        if (auto const spans = of_channel(bad, frame.info.channels[row]);
            !spans.empty() && spans[0].end_tick - spans[0].first_tick == frame.ticks) {
            frame.thresholds[row] = 0;
        }
    }
    std::vector<Roi> rois;
    float const* source = frame.charge.data();
    float* target = frame.charge.data();
    for (Roi const& roi : frame.rois) {
        for_unmasked(of_channel(bad, frame.info.channels[roi.row]), roi.first_tick, roi.first_tick + roi.ticks,
                     [&](int first, int end) {
                         rois.push_back({roi.row, first, end - first});
                         std::memmove(target, source + (first - roi.first_tick), sizeof(float) * (end - first));
                         target += end - first;
                     });
        source += roi.ticks;
    }
    frame.rois = std::move(rois);
    frame.charge.resize(target - frame.charge.data());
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

FrameInfo resampled(FrameInfo info, int ticks, TickRatio ratio)
{
    if (ratio == TickRatio()) {
        return info;
    }
    double const stretch = static_cast<double>(ratio.processed) / ratio.recorded;
    int const first = std::exchange(info.first_tick, static_cast<int>(std::floor(info.first_tick * stretch)));
    double const recorded_tick = std::exchange(info.tick_ns, info.tick_ns * ratio.recorded / ratio.processed);
    info.time_ns += first * recorded_tick - info.first_tick * info.tick_ns;
    auto const column = [&](int tick) {
        return std::clamp(tick - static_cast<double>(first), 0.0, static_cast<double>(ticks)) * ratio.processed /
               ratio.recorded;
    };
    for (ChannelMask& mask : info.masks) {
        for (MaskedSpan& span : mask.spans) {
            span.first_tick = info.first_tick + static_cast<int>(column(span.first_tick));
            span.end_tick = info.first_tick + static_cast<int>(std::min<double>(std::ceil(column(span.end_tick)),
                                                                                static_cast<double>(ratio.of(ticks))));
        }
    }
    return info;
}

} // namespace wirespeed
