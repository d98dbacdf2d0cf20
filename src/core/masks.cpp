#include "core/masks.hpp"

#include <algorithm>
#include <set>

namespace wirespeed {

std::span<MaskedSpan const> spans_of(std::vector<ChannelMask> const& masks, std::string_view name)
{
    auto const found = std::ranges::find(masks, name, &ChannelMask::name);
    return found != masks.end() ? found->spans : std::span<MaskedSpan const>();
}

void add_masks(std::vector<ChannelMask>& masks, std::vector<ChannelMask> const& more)
{
    for (ChannelMask const& added : more) {
        auto const found = std::ranges::find(masks, added.name, &ChannelMask::name);
        ChannelMask& mask = found != masks.end() ? *found : masks.emplace_back(ChannelMask{added.name});
        std::set<MaskedSpan> const known(mask.spans.begin(), mask.spans.end());
        std::ranges::copy_if(added.spans, std::back_inserter(mask.spans),
                             [&](MaskedSpan const& span) { return !known.contains(span); });
    }
}

std::vector<ChannelMask> moved_masks(std::vector<ChannelMask> masks, std::int64_t first, std::int64_t end,
                                     std::int64_t shift)
{
    for (ChannelMask& mask : masks) {
        for (MaskedSpan& span : mask.spans) {
            for (std::int32_t* const tick : {&span.first_tick, &span.end_tick}) {
                *tick = static_cast<std::int32_t>(std::clamp<std::int64_t>(*tick, first, end) + shift);
            }
        }
        std::erase_if(mask.spans, [](MaskedSpan const& span) { return span.first_tick >= span.end_tick; });
    }
    return masks;
}

void join_spans(std::vector<MaskedSpan>& spans)
{
    std::ranges::sort(spans);
    std::vector<MaskedSpan> joined;
    for (MaskedSpan const& span : spans) {
        if (!joined.empty() && joined.back().channel == span.channel && joined.back().end_tick >= span.first_tick) {
            joined.back().end_tick = std::max(joined.back().end_tick, span.end_tick);
        } else {
            joined.push_back(span);
        }
    }
    spans = std::move(joined);
}

} // namespace wirespeed
