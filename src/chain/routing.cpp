#include "chain/routing.hpp"

#include "backend/mask.hpp"
#include "core/check.hpp"
#include "core/masks.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace wirespeed {
namespace {

/// Where one row's ROIs and their samples lie.
struct RowContent {
    std::int32_t channel;
    std::span<Roi const> rois;
    std::span<float const> charge;
    float threshold;
};

void list_rows(std::vector<std::int32_t> const& channels, std::vector<float> const& thresholds,
               std::span<Roi const> rois, float const* charge, std::vector<RowContent>& rows)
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
    ChargeFrame frame{.ticks = ticks};
    frame.charge.reserve(std::transform_reduce(rows.begin(), rows.end(), std::size_t(0), std::plus(),
                                               [](RowContent const& row) { return row.charge.size(); }));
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

/// Narrows `share.adc` from the whole frame.
void trim(AnodeShare& share)
{
    int first = share.adc.rows;
    int last = 0;
    for (int const row : share.source_rows) {
        first = row >= 0 ? std::min(first, row) : first;
        last = std::max(last, row);
    }
    share.adc = share.adc.row_range(first, last - first + 1);
    for (int& row : share.source_rows) {
        row -= row >= 0 ? first : 0;
    }
}

} // namespace

int AnodeShare::missing_channels() const
{
    return static_cast<int>(std::ranges::count(source_rows, -1));
}

std::vector<AnodeShare> share_out(Detector const& detector, FrameInfo const& info, Samples const& adc,
                                  std::optional<int> only)
{
    if (std::ssize(info.channels) != adc.rows) {
        refuse("there are {} rows of samples, but {} channels", adc.rows, info.channels.size());
    }
    bool const is_c_order = adc.tick_stride == 1 && (adc.row_stride >= adc.ticks || adc.rows == 1);
    bool const is_fortran_order = adc.row_stride == 1 && adc.tick_stride >= adc.rows;
    if (adc.rows > 0 && adc.ticks > 0 && !is_c_order && !is_fortran_order) {
        refuse("the samples are in neither C nor Fortran order");
    }
    std::map<int, AnodeShare> shares; // by ident
    for (int row = 0; row < adc.rows; ++row) {
        Detector::ChannelPlace const place = detector.locate(info.channels[row]);
        Anode const& anode = detector.anodes()[place.anode];
        AnodeShare& share = shares.try_emplace(anode.ident(), AnodeShare{&anode, adc}).first->second;
        share.source_rows.resize(anode.rows(), -1);
        if (share.source_rows[place.row] >= 0) {
            refuse("channel {} is listed twice", info.channels[row]);
        }
        share.source_rows[place.row] = row;
    }
    std::vector<AnodeShare> wanted;
    for (auto& [ident, share] : shares) {
        if (ident == only.value_or(ident)) {
            trim(wanted.emplace_back(std::move(share)));
        }
    }
    if (only && wanted.empty() && !shares.empty()) {
        refuse("it has no channel of anode {}; its channels are from anode {}", *only, shares.begin()->first);
    }
    return wanted;
}

void check_finite(AnodeShare const& share)
{
    Samples const& adc = share.adc;
    if (adc.type != SampleType::float32 || adc.is_on_card()) {
        return;
    }
    // First in the order stored, without branches, since nearly every frame passes.
    bool const by_rows = adc.tick_stride == 1;
    int bad = 0;
    for (int line = 0; line < (by_rows ? adc.rows : adc.ticks); ++line) {
        float const* const start =
            static_cast<float const*>(adc.data) + line * (by_rows ? adc.row_stride : adc.tick_stride);
        for (float const sample : std::span(start, by_rows ? adc.ticks : adc.rows)) {
            bad |= static_cast<int>(!std::isfinite(sample));
        }
    }
    for (int row = 0; bad != 0 && row < std::ssize(share.source_rows); ++row) {
        for (int tick = 0; share.source_rows[row] >= 0 && tick < adc.ticks; ++tick) {
            if (float const sample = adc.at(share.source_rows[row], tick); !std::isfinite(sample)) {
                refuse("channel {}, tick {}: the sample is {}", share.anode->channels()[row], tick,
                       std::isnan(sample) ? "NaN" : "infinite");
            }
        }
    }
}

ChargeFrame unpack(PackedCharge const& packed, std::vector<std::int32_t> const& row_channels, int ticks)
{
    std::vector<Roi> rois;
    std::vector<float> thresholds(row_channels.size());
    std::map<std::string_view, std::vector<MaskedSpan>> found;
    for (int row = 0; row < packed.rois.rows(); ++row) {
        auto const [threshold, status] = packed.reports[row];
        thresholds[row] = threshold;
        if (status == rules::row_dead || status == rules::row_noisy) {
            found[bad_mask].push_back({row_channels[row], 0, ticks});
            found[status == rules::row_dead ? "dead" : "noisy"].push_back({row_channels[row], 0, ticks});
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

} // namespace wirespeed
