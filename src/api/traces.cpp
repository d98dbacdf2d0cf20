#include "api/traces.hpp"

#include "core/check.hpp"
#include "core/masks.hpp"
#include "core/simd.hpp"

#include <algorithm>
#include <limits>

namespace wirespeed {
namespace {

/// Returns whether the copy is exact.
WIRESPEED_VECTORISED bool copy_narrowed(float const* from, std::int16_t* to, int count)
{
    int differs = 0;
    for (int tick = 0; tick < count; ++tick) {
        float const sample = from[tick];
        auto const whole = static_cast<int>(std::abs(sample) <= 32767 ? sample : 0);
        to[tick] = static_cast<std::int16_t>(whole);
        differs |= static_cast<int>(static_cast<float>(whole) != sample);
    }
    return differs == 0;
}

/// Returns false, with the frame in part unset, if its type cannot hold a sample.
template <class T>
bool fill_rows(DenseFrame& frame, FrameInfo const& info, std::vector<AdcTrace> const& traces)
{
    MatrixView const dense(frame.storage.elements<T>().data(), frame.samples.rows, frame.samples.ticks);
    for (int row = -1; AdcTrace const& trace : traces) {
        if (row < 0 || info.channels[row] != trace.channel) {
            std::ranges::fill(trace.samples.ticks < frame.samples.ticks ? dense[++row] : dense[++row].first(0), 0);
        }
        T* const to = dense[row].data() + (trace.first_tick - info.first_tick);
        bool const is_exact = trace.samples.visit([&]<class Given>(Given const* from) {
            if constexpr (sizeof(Given) > sizeof(T)) {
                return copy_narrowed(from, to, trace.samples.ticks);
            } else {
                std::copy_n(from, trace.samples.ticks, to);
                return true;
            }
        });
        if (!is_exact) {
            return false;
        }
    }
    return true;
}

/// \param traces  by channel, then by tick
std::vector<MaskedSpan> gaps_between(std::vector<AdcTrace> const& traces, std::int32_t first, std::int32_t end)
{
    std::vector<MaskedSpan> gaps;
    std::int32_t reached = first;
    for (AdcTrace const& trace : traces) {
        if (trace.first_tick < reached) {
            refuse("channel {} has two traces that hold tick {}", trace.channel, trace.first_tick);
        }
        gaps.push_back({trace.channel, reached, trace.first_tick});
        reached = static_cast<std::int32_t>(trace.end_tick());
        if (&trace == &traces.back() || (&trace)[1].channel != trace.channel) {
            gaps.push_back({trace.channel, std::exchange(reached, first), end});
        }
    }
    std::erase_if(gaps, [](MaskedSpan const& gap) { return gap.first_tick == gap.end_tick; });
    return gaps;
}

} // namespace

DenseFrame join_traces(FrameInfo info, std::vector<AdcTrace> traces, std::pmr::memory_resource* memory)
{
    std::erase_if(traces, [](AdcTrace const& trace) { return trace.samples.ticks == 0; });
    std::ranges::sort(traces, {}, [](AdcTrace const& trace) { return std::pair(trace.channel, trace.first_tick); });
    info.first_tick = traces.empty() ? 0 : std::ranges::min(traces, {}, &AdcTrace::first_tick).first_tick;
    std::int64_t const end = traces.empty() ? 0 : std::ranges::max(traces, {}, &AdcTrace::end_tick).end_tick();
    check_range("a trace's last tick", static_cast<double>(end), info.first_tick,
                std::numeric_limits<std::int32_t>::max());
    for (AdcTrace const& trace : traces) {
        if (info.channels.empty() || info.channels.back() != trace.channel) {
            info.channels.push_back(trace.channel);
        }
    }
    check_frame_size(std::ssize(info.channels), end - info.first_tick);
    if (std::vector gaps = gaps_between(traces, info.first_tick, static_cast<std::int32_t>(end)); !gaps.empty()) {
        add_masks(info.masks, {{std::string(bad_mask), std::move(gaps)}});
    }

    // Frameworks keep ADC counts as floats. As integers they take half the time to reach a card.
    auto const blank = [&](SampleType type) {
        return blank_frame(type, static_cast<int>(info.channels.size()), static_cast<int>(end - info.first_tick), true,
                           memory);
    };
    DenseFrame frame = blank(SampleType::int16);
    if (!fill_rows<std::int16_t>(frame, info, traces)) {
        frame = blank(SampleType::float32);
        fill_rows<float>(frame, info, traces);
    }
    frame.info = std::move(info);
    return frame;
}

} // namespace wirespeed
