#include "engine/results.hpp"

#include "core/masks.hpp"
#include "core/simd.hpp"
#include "engine/masking.hpp"
#include "runtime/mask.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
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

/// Fills `starts` with where each row's charge begins, and then the end. Returns no less than the number of ROIs.
WIRESPEED_VECTORISED std::size_t locate_rows(MatrixView<MaskWord const> rois, int ticks, std::size_t* starts)
{
    int const slices = slice_count(ticks);
    std::size_t runs = 0;
    for (int row = 0; row < rois.rows(); ++row) {
        int lit = 0;
        for (MaskWord const word : rois[row]) {
            lit += std::popcount(word);
            runs += std::popcount(word & ~(word << 1U));
        }
        int const beyond_frame = rules::is_set(rois[row].data(), slices - 1) ? slices * ticks_per_slice - ticks : 0;
        starts[row + 1] = starts[row] + (lit * ticks_per_slice - beyond_frame);
    }
    return runs;
}

/// Appends the next row's ROIs and their samples, but for those in its `bad` spans.
void append_row(ChargeFrame& frame, std::span<MaskWord const> rois, std::span<float const> charge, int outputs,
                std::span<MaskedSpan const> bad)
{
    int const row = frame.rows();
    std::size_t const samples = charge.size() / outputs;
    auto const append = [&](std::size_t first, std::size_t count) {
        frame.charge.insert(frame.charge.end(), charge.data() + first, charge.data() + first + count);
        if (outputs > 1) {
            frame.wiener.insert(frame.wiener.end(), charge.data() + samples + first,
                                charge.data() + samples + first + count);
        }
    };
    if (bad.empty()) {
        for_each_roi(rois, frame.ticks, [&](int first, int end) { frame.rois.push_back({row, first, end - first}); });
        append(0, samples);
        return;
    }
    std::size_t sample = 0;
    for_each_roi(rois, frame.ticks, [&](int start, int stop) {
        for_unmasked(bad, start, stop, [&](int first, int end) {
            frame.rois.push_back({row, first, end - first});
            append(sample + (first - start), end - first);
        });
        sample += stop - start;
    });
}

} // namespace

ChargeFrame collect_rows(PackedCharge const& packed, std::span<std::int32_t const> row_channels, int ticks,
                         std::span<MaskedSpan const> bad)
{
    ChargeFrame frame{.ticks = ticks};
    std::vector<std::size_t> starts(row_channels.size() + 1);
    frame.rois.reserve(locate_rows(packed.rois, ticks, starts.data()) + bad.size());
    frame.charge.reserve(starts[packed.rois.rows()]);
    auto const charge_of = [&](int row) {
        return std::span(packed.charge + packed.outputs * starts[row],
                         packed.outputs * (starts[row + 1] - starts[row]));
    };

    std::vector<int> order(row_channels.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int row) { return row_channels[row]; });
    for (std::size_t place = 0; place < order.size(); ++place) {
        int const row = order[place];
        frame.thresholds.push_back(ticks > 0 ? packed.reports[row].threshold : 0);
        if (ticks > 0) {
            // A card wrote the charge, so it is in no cache, and a row is too short for the processor to look ahead.
            Bytes const next = std::as_bytes(charge_of(order[std::min(place + 1, order.size() - 1)]));
            prefetch(next.first(std::min<std::size_t>(next.size(), 4096)));
            append_row(frame, packed.rois[row], charge_of(row), packed.outputs, of_channel(bad, row_channels[row]));
        }
        if (packed.outputs > 1) {
            frame.noise.push_back(ticks > 0 && packed.reports[row].status == rules::row_live ? packed.reports[row].rms
                                                                                             : 0);
        }
        frame.info.channels.push_back(row_channels[row]);
    }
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
