#include "engine/results.hpp"

#include "core/masks.hpp"
#include "engine/masking.hpp"
#include "runtime/mask.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace wirespeed {
namespace {

/// Where one row's ROIs and their samples lie.
struct RowContent {
    std::int32_t channel;
    std::span<Roi const> rois;
    std::span<float const> charge;
    float threshold;
};

void list_rows(std::span<std::int32_t const> channels, std::vector<float> const& thresholds, std::span<Roi const> rois,
               float const* charge, std::vector<RowContent>& rows)
{
    for (int row = 0; row < std::ssize(channels); ++row) {
        std::size_t count = 0;
        std::size_t samples = 0;
        for (; count < rois.size() && rois[count].row == row; ++count) {
            samples += rois[count].ticks;
        }
        rows.push_back({channels[row], rois.first(count), {charge, samples}, thresholds[row]});
        rois = rois.subspan(count);
        charge += samples;
    }
}

ChargeFrame in_channel_order(std::vector<RowContent> rows, int ticks)
{
    std::ranges::sort(rows, {}, &RowContent::channel);
    std::size_t rois = 0;
    std::size_t samples = 0;
    for (RowContent const& row : rows) {
        rois += row.rois.size();
        samples += row.charge.size();
    }
    ChargeFrame frame{.ticks = ticks};
    frame.rois.reserve(rois);
    frame.charge.reserve(samples);
    for (RowContent const& row : rows) {
        for (Roi const& roi : row.rois) {
            frame.rois.push_back({frame.rows(), roi.first_tick, roi.ticks});
        }
        frame.charge.insert(frame.charge.end(), row.charge.begin(), row.charge.end());
        frame.info.channels.push_back(row.channel);
        frame.thresholds.push_back(row.threshold);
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
    for (ChargeFrame const& part : parts) {
        add_masks(masks, part.info.masks);
        list_rows(part.info.channels, part.thresholds, part.rois, part.charge.data(), rows);
    }
    ChargeFrame whole = in_channel_order(std::move(rows), parts.front().ticks);
    whole.info.masks = std::move(masks);
    return whole;
}

} // namespace

ChargeFrame collect_rows(PackedCharge const& packed, std::span<std::int32_t const> row_channels, int ticks,
                         std::int64_t first_tick)
{
    std::vector<Roi> rois;
    std::vector<float> thresholds(row_channels.size());
    std::map<std::string_view, std::vector<MaskedSpan>> found;
    for (int row = 0; row < packed.rois.rows(); ++row) {
        RowReport const& report = packed.reports[row];
        thresholds[row] = report.threshold;
        if (report.status == rules::row_not_finite) {
            refuse_sample(row_channels[row], first_tick + report.bad_tick, report.bad_sample);
        }
        if (report.status != rules::row_live && report.status != rules::row_absent) {
            found[bad_mask].push_back({row_channels[row], 0, ticks});
        }
        if (report.status == rules::row_dead || report.status == rules::row_noisy) {
            found[report.status == rules::row_dead ? "dead" : "noisy"].push_back({row_channels[row], 0, ticks});
        }
        for_each_roi(packed.rois[row], ticks, [&](int first, int end) { rois.push_back({row, first, end - first}); });
    }

    std::vector<RowContent> rows;
    list_rows(row_channels, thresholds, rois, packed.charge, rows);
    ChargeFrame frame = in_channel_order(std::move(rows), ticks);
    for (auto& [name, spans] : found) {
        join_spans(spans);
        frame.info.masks.push_back({std::string(name), spans});
    }
    return frame;
}

ChargeFrame assemble(AdmittedFrame const& admitted, std::vector<ChargeFrame> parts)
{
    ChargeFrame frame = merge(std::move(parts));
    frame.ticks = static_cast<int>(admitted.ratio.of(admitted.ticks));
    FrameInfo const found = std::exchange(frame.info, resampled(admitted.info, admitted.ticks, admitted.ratio));
    frame.info.channels = found.channels;
    add_masks(frame.info.masks, moved_masks(found.masks, 0, frame.ticks, frame.info.first_tick));
    clear_masked(frame);
    return frame;
}

} // namespace wirespeed
