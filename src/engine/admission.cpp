#include "engine/admission.hpp"

#include "core/check.hpp"
#include "core/log.hpp"
#include "core/masks.hpp"
#include "engine/masking.hpp"
#include "io/dense_frame.hpp"
#include "steps/preset.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace wirespeed {
namespace {

void check_shape(FrameInfo const& info, Samples const& adc)
{
    if (std::ssize(info.channels) != adc.rows) {
        refuse("there are {} rows of samples, but {} channels", adc.rows, info.channels.size());
    }
    bool const is_c_order = adc.tick_stride == 1 && (adc.row_stride >= adc.ticks || adc.rows == 1);
    bool const is_fortran_order = adc.row_stride == 1 && adc.tick_stride >= adc.rows;
    if (adc.rows > 0 && adc.ticks > 0 && !is_c_order && !is_fortran_order) {
        refuse("the samples are in neither C nor Fortran order");
    }
}

/// Gives the job those rows of the whole frame that it needs.
void take_rows(FrameJob& job, Adc const& whole)
{
    int first = whole.samples.rows;
    int end = 0;
    for (int const row : job.source_rows) {
        first = row >= 0 ? std::min(first, row) : first;
        end = std::max(end, row + 1);
    }
    int const unit = whole.packed ? Packet::rows : 1;
    first -= first % unit;
    job.adc = whole.row_range(first, round_up(end, unit) - first);
    for (int& row : job.source_rows) {
        row -= row >= 0 ? first : 0;
    }
}

/// In one array, an anode with a longer tick has fewer samples than the others. The columns after them are masked on
/// all its channels, and are no part of its readout.
/// \param quickest the ratio of the frame's shortest tick; bad as `bad_columns` gives them
void drop_padding(AnodeShare& share, TickRatio quickest, std::span<MaskedSpan const> bad)
{
    int const columns = share.ticks();
    // The two need not begin or end at the same instant.
    auto held = std::max(static_cast<int>(quickest.of(columns) * share.ratio.recorded / share.ratio.processed) - 1, 0);
    for (std::size_t row = 0; row < share.channels.size(); ++row) {
        if (std::span const spans = of_channel(bad, share.channels[row]); share.job.source_rows[row] >= 0) {
            held =
                std::max(held, !spans.empty() && spans.back().end_tick == columns ? spans.back().first_tick : columns);
        }
    }
    share.job.adc = share.job.adc.tick_range(0, held);
}

/// A channel that is masked throughout becomes a missing one.
/// \param bad  as `bad_columns` gives them
void take_masks(AnodeShare& share, std::span<MaskedSpan const> bad)
{
    FrameJob& job = share.job;
    RowSpans masked{.starts = {0}};
    for (std::size_t row = 0; row < share.channels.size() && !bad.empty(); ++row) {
        for (MaskedSpan const& span : of_channel(bad, share.channels[row])) {
            if (span.first_tick == 0 && span.end_tick >= share.ticks()) {
                job.source_rows[row] = -1;
            } else if (job.source_rows[row] >= 0 && span.first_tick < share.ticks()) {
                masked.spans.push_back({span.first_tick, std::min(span.end_tick, share.ticks())});
            }
        }
        masked.starts.push_back(static_cast<int>(masked.spans.size()));
    }
    job.masked = masked.spans.empty() ? RowSpans() : std::move(masked);
}

} // namespace

Admission::Admission(Detector const& detector, std::string const& preset, std::optional<int> only)
    : detector_(detector), only_(only)
{
    if (only) {
        detector.anode(*only);
    }
    for (Anode const& anode : detector.anodes()) {
        KnownAnode& known = anodes_[anode.ident()];
        known.channels = anode.channels();
        known.row_order.resize(known.channels.size());
        std::iota(known.row_order.begin(), known.row_order.end(), 0);
        std::ranges::sort(known.row_order, {}, [&](int row) { return known.channels[row]; });
        known.screens = read_preset(detector.description().anode(anode.ident()), preset).screening.has_value();
    }
}

AdmittedFrame Admission::admit(FrameInfo const& info, Adc const& adc, std::optional<int> only)
{
    AdmittedFrame frame{info, adc.samples.ticks, detector_.description().stated_ratio(info.tick_ns)};
    if (!adc.packed) {
        check_shape(info, adc.samples);
    } else if (std::vector<MaskedSpan> gaps = adc.packed->gaps(info); !gaps.empty()) {
        add_masks(frame.info.masks, {{std::string(bad_mask), std::move(gaps)}});
    }
    SourceRows source_rows = find_rows(info, adc);
    TickRatio quickest = frame.ratio;
    for (auto const& [ident, rows] : source_rows) {
        quickest = std::min(quickest, detector_.description().ratio_of(ident, info.tick_ns),
                            [](TickRatio a, TickRatio b) { return a.stretch() < b.stretch(); });
    }
    frame.shares = share_out(std::move(source_rows), info, adc, only ? only : only_);
    if (frame.shares.empty()) { // even a frame of no channels takes memory for each window
        check_frame_size(std::ssize(anodes_.begin()->second.channels), frame.ticks);
    }
    for (std::int64_t rows = 0; AnodeShare const& share : frame.shares) {
        check_frame_size(rows += std::ssize(share.channels), share.ratio.of(frame.ticks));
        mask_known_faults(share, frame.info);
    }
    std::vector<MaskedSpan> const bad = bad_columns(frame.info, frame.ticks);
    for (AnodeShare& share : frame.shares) {
        if (share.ratio != quickest) {
            drop_padding(share, quickest, bad);
        }
        take_masks(share, bad);
    }
    return frame;
}

std::vector<std::int32_t> Admission::channels() const
{
    std::vector<std::int32_t> all;
    for (auto const& [ident, anode] : anodes_) {
        if (ident == only_.value_or(ident)) {
            all.insert(all.end(), anode.channels.begin(), anode.channels.end());
        }
    }
    std::ranges::sort(all);
    return all;
}

Admission::SourceRows Admission::find_rows(FrameInfo const& info, Adc const& adc) const
{
    SourceRows source_rows;
    for (int row = 0; row < adc.samples.rows; ++row) {
        if (adc.packed && info.channels[row] == -1) {
            continue;
        }
        Detector::ChannelPlace const place = detector_.locate(info.channels[row]);
        Anode const& anode = detector_.anodes()[place.anode];
        std::vector<int>& rows = source_rows.try_emplace(anode.ident(), anode.rows(), -1).first->second;
        if (std::exchange(rows[place.row], row) >= 0) {
            refuse("channel {} is listed twice", info.channels[row]);
        }
    }

    return source_rows;
}

std::vector<AnodeShare> Admission::share_out(SourceRows source_rows, FrameInfo const& info, Adc const& adc,
                                             std::optional<int> only) const
{
    std::vector<AnodeShare> shares;
    for (auto& [ident, rows] : source_rows) {
        if (ident == only.value_or(ident)) {
            shares.push_back({ident,
                              anodes_.at(ident).channels,
                              {.source_rows = std::move(rows), .row_order = anodes_.at(ident).row_order},
                              detector_.description().ratio_of(ident, info.tick_ns)});
            take_rows(shares.back().job, adc);
        }
    }
    if (only && shares.empty() && !source_rows.empty()) {
        refuse("it has no channel of anode {}; its channels are from anode {}", *only, source_rows.begin()->first);
    }
    return shares;
}

// Those that the description lists and, for a preset that looks for dead channels, those that are missing.
void Admission::mask_known_faults(AnodeShare const& share, FrameInfo& info)
{
    KnownAnode& anode = anodes_.at(share.ident);
    ChannelMask mask{std::string(bad_mask)};
    for (std::size_t row = 0; row < share.channels.size(); ++row) {
        if (detector_.description().bad_channels.contains(share.channels[row]) ||
            (anode.screens && share.job.source_rows[row] < 0)) {
            mask.spans.push_back({share.channels[row], info.first_tick, info.first_tick + share.ticks()});
        }
    }
    if (join_spans(mask.spans); !mask.spans.empty()) {
        add_masks(info.masks, {mask});
    }
    if (auto const missing = std::ranges::count(share.job.source_rows, -1);
        missing > 0 && !anode.has_warned.exchange(true)) {
        warn(fmt::format("frame {} lacks {} of the {} channels of anode {}; missing channels count as silent",
                         info.number, missing, share.channels.size(), share.ident));
    }
}

void check_finite(AnodeShare const& share)
{
    Samples const& adc = share.job.adc.samples;
    if (adc.type != SampleType::float32) {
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
    for (int row = 0; bad != 0 && row < std::ssize(share.channels); ++row) {
        int const source = share.job.source_rows[row];
        for (int tick = 0; source >= 0 && tick < adc.ticks; ++tick) {
            auto const covers = [&](TickSpan span) { return span.first <= tick && tick < span.end; };
            if (!std::isfinite(adc.at(source, tick)) && std::ranges::none_of(share.job.masked.of(row), covers)) {
                refuse_sample(share.channels[row], tick, adc.at(source, tick));
            }
        }
    }
}

void refuse_sample(std::int32_t channel, std::int64_t tick, float sample)
{
    refuse("channel {}, tick {}: the sample is {}", channel, tick, std::isnan(sample) ? "NaN" : "infinite");
}

} // namespace wirespeed
