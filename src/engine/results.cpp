#include "engine/results.hpp"

#include "core/masks.hpp"
#include "engine/masking.hpp"

#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>

namespace wirespeed {
namespace {

/// Where one row's ROIs and their samples lie.
struct RowContent {
    std::int32_t channel;
    ChargeFrame const* frame;
    int row;
    std::span<Roi const> rois;
    std::size_t first_sample;
    std::size_t samples;
};

void list_rows(ChargeFrame const& frame, std::vector<RowContent>& rows)
{
    std::span<Roi const> rois = frame.rois;
    std::size_t first_sample = 0;
    for (int row = 0; row < frame.rows(); ++row) {
        std::size_t count = 0;
        std::size_t samples = 0;
        for (; count < rois.size() && rois[count].row == row; ++count) {
            samples += rois[count].ticks;
        }
        rows.push_back({frame.info.channels[row], &frame, row, rois.first(count), first_sample, samples});
        rois = rois.subspan(count);
        first_sample += samples;
    }
}

ChargeFrame in_channel_order(std::vector<RowContent> rows, int ticks)
{
    std::ranges::sort(rows, {}, &RowContent::channel);
    std::size_t rois = 0;
    std::size_t samples = 0;
    for (RowContent const& row : rows) {
        rois += row.rois.size();
        samples += row.samples;
    }
    ChargeFrame frame{.ticks = ticks};
    frame.rois.reserve(rois);
    frame.charge.reserve(samples);
    for (RowContent const& row : rows) {
        for (Roi const& roi : row.rois) {
            frame.rois.push_back({frame.rows(), roi.first_tick, roi.ticks});
        }
        frame.append_samples(*row.frame, row.first_sample, row.samples);
        frame.info.channels.push_back(row.channel);
        frame.thresholds.push_back(row.frame->thresholds[row.row]);
        if (row.frame->has_wiener()) {
            frame.noise.push_back(row.frame->noise[row.row]);
        }
    }
    return frame;
}

ChargeFrame merge(std::vector<ChargeFrame> parts)
{
    if (parts.size() <= 1) {
        return parts.empty() ? ChargeFrame() : std::move(parts.front());
    }
    std::vector<RowContent> rows;
    std::vector<ChannelMask> masks;
    std::vector<std::string> warnings;
    for (ChargeFrame const& part : parts) {
        warnings.insert(warnings.end(), part.warnings.begin(), part.warnings.end());
        add_masks(masks, part.info.masks);
        list_rows(part, rows);
    }
    ChargeFrame whole =
        in_channel_order(std::move(rows), std::ranges::max_element(parts, {}, &ChargeFrame::ticks)->ticks);
    whole.info.masks = std::move(masks);
    whole.warnings = std::move(warnings);
    return whole;
}

/// Moves the masks that came with a frame to the processed ticks, each span by the tick of its own anode.
void resample_masks(AdmittedFrame const& admitted, FrameInfo& info)
{
    std::unordered_map<std::int32_t, AnodeShare const*> unusual;
    for (AnodeShare const& share : admitted.shares) {
        if (share.ratio != admitted.ratio || share.ticks() != admitted.ticks) {
            std::ranges::for_each(share.channels, [&](std::int32_t channel) { unusual[channel] = &share; });
        }
    }
    for (ChannelMask& mask : info.masks) {
        for (MaskedSpan& span : mask.spans) {
            AnodeShare const* const own = unusual.contains(span.channel) ? unusual[span.channel] : nullptr;
            span =
                resampled(span, admitted.info.first_tick, info.first_tick,
                          own != nullptr ? own->ticks() : admitted.ticks, own != nullptr ? own->ratio : admitted.ratio);
        }
        std::erase_if(mask.spans, [&](MaskedSpan const& span) { // what was only padding
            return span.first_tick >= span.end_tick && unusual.contains(span.channel);
        });
    }
}

/// Masks the end of the frame on any anode whose readout stops a slice or more before that.
void mask_ends(AdmittedFrame const& admitted, ChargeFrame& frame)
{
    for (AnodeShare const& share : admitted.shares) {
        if (auto const held = static_cast<int>(share.ratio.of(share.ticks())); held + ticks_per_slice <= frame.ticks) {
            ChannelMask mask{std::string(bad_mask)};
            for (std::int32_t const channel : share.channels) {
                mask.spans.push_back({channel, frame.info.first_tick + held, frame.info.first_tick + frame.ticks});
            }
            add_masks(frame.info.masks, {mask});
        }
    }
}

} // namespace

ChargeFrame collect_rows(PackedCharge const& packed, AnodeShare const& share, int ticks, bool has_wiener,
                         std::span<MaskedSpan const> bad)
{
    ChargeFrame frame{.ticks = ticks};
    for (int const row : share.job.row_order) {
        RowReport const report = ticks > 0 ? packed.reports[row] : RowReport();
        frame.info.channels.push_back(share.channels[row]);
        frame.thresholds.push_back(report.threshold);
        if (has_wiener) {
            frame.noise.push_back(report.status == rules::row_live ? report.rms : 0);
        }
    }
    take_unmasked({packed.rois, packed.charge, packed.wiener}, bad, frame);
    return frame;
}

ChargeFrame assemble(AdmittedFrame const& admitted, std::vector<ChargeFrame> parts)
{
    ChargeFrame frame = merge(std::move(parts));
    if (admitted.shares.empty()) {
        frame.ticks = static_cast<int>(admitted.ratio.of(admitted.ticks));
    }
    FrameInfo const found = std::exchange(frame.info, resampled(admitted.info, admitted.ratio));
    if (admitted.ratio != TickRatio()) {
        resample_masks(admitted, frame.info);
        mask_ends(admitted, frame);
    }
    frame.info.channels = found.channels;
    add_masks(frame.info.masks, moved_masks(found.masks, 0, frame.ticks, frame.info.first_tick));
    clear_masked(frame);
    return frame;
}

} // namespace wirespeed
