#include "engine/findings.hpp"

#include "core/masks.hpp"
#include "engine/admission.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <string_view>

namespace wirespeed {
namespace {

using Found = std::map<std::string_view, std::vector<MaskedSpan>>;

void add_findings(std::span<std::uint16_t const> findings, std::int32_t channel, int ticks, TickRatio ratio,
                  Found& found)
{
    constexpr std::array<std::string_view, 4> reasons = {"", "garbled", "stuck", "dip"};
    auto const add = [&](std::string_view name, int first, int end) {
        auto const end_tick =
            std::min(divide_up<std::int64_t>(std::int64_t{end} * ratio.processed, ratio.recorded), ratio.of(ticks));
        MaskedSpan const span{channel, static_cast<int>(ratio.of(first)), static_cast<int>(end_tick)};
        if (span.first_tick < span.end_tick) {
            found[name].push_back(span);
        }
    };
    for (int first = 0; int const finding : findings) {
        if (int const reason = finding & rules::reason_bits; reason != rules::found_nothing) {
            add(bad_mask, first, first + rules::segment_ticks);
            add(reasons.at(reason), first, first + rules::segment_ticks);
        }
        if ((finding & rules::found_saturated) != 0) {
            add("saturated", first + (finding >> 5 & 31), first + (finding >> 10 & 31) + 1);
        }
        first += rules::segment_ticks;
    }
}

/// The median over the live rows, if it lies outside [`least`, `most`].
std::optional<float> stray_median(std::span<RowReport const> reports, float RowReport::*member, float least, float most)
{
    std::vector<float> values;
    values.reserve(reports.size());
    for (RowReport const& report : reports) {
        if (report.status == rules::row_live && std::isfinite(report.*member)) {
            values.push_back(report.*member);
        }
    }
    auto const is_usual = [&](float value) { return value >= least && value <= most; };
    if (values.empty() || 2 * std::ranges::count_if(values, is_usual) > std::ssize(values)) { // far quicker to tell
        return std::nullopt;
    }
    auto const middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return is_usual(*middle) ? std::nullopt : std::optional(*middle);
}

/// \param slices  of the frame
std::vector<std::string> doubts_about_plane(std::span<RowReport const> reports, int slices, AnodePlan const& plan,
                                            int plane)
{
    double masked = 0;
    int pulsed = 0;
    int rois = 0;
    for (RowReport const& report : reports) {
        masked += report.status == rules::row_live ? static_cast<double>(report.masked_slices) / slices : 1;
        pulsed += report.status == rules::row_live && report.pulses > 0 ? 1 : 0;
        rois += report.rois;
    }
    std::vector<std::string> doubts;
    if (double const share = masked / static_cast<double>(reports.size()); share > 0.2) {
        doubts.push_back(fmt::format("{:.0f} % of it is masked or missing", 100 * share));
    }
    float const ratio = stray_median(reports, &RowReport::noise, 0.2F, 5).value_or(0);
    float const sigma = stray_median(reports, &RowReport::sigma, 0, plan.network.most_noise).value_or(0);
    if (!plan.expected_noise.empty() && ratio > 0) {
        doubts.push_back(fmt::format(
            "its noise is {:.2g} times what the description expects (are the gain and the units right?)", ratio));
    } else if (plan.preset.planes[plane].rois == RoiSource::network && sigma > 0) {
        doubts.push_back(
            fmt::format("its noise, {:.0f} electrons per tick, is beyond the {:.0f} that the network was trained on",
                        sigma, plan.network.most_noise));
    }
    if (pulsed >= 4 && rois == 0) {
        doubts.push_back(fmt::format("{} of its channels have pulses, but no charge was found", pulsed));
    }
    return doubts;
}

} // namespace

std::vector<ChannelMask> found_masks(PackedCharge const& packed, std::span<std::int32_t const> row_channels, int ticks,
                                     TickRatio ratio, std::int64_t first_tick)
{
    Found found;
    for (int row = 0; row < std::ssize(packed.reports); ++row) {
        RowReport const& report = packed.reports[row];
        MaskedSpan const whole{row_channels[row], 0, static_cast<int>(ratio.of(ticks))};
        if (report.status == rules::row_not_finite) {
            refuse_sample(row_channels[row], first_tick + report.bad_tick, report.bad_sample);
        }
        if (report.status != rules::row_live && report.status != rules::row_absent) {
            found[bad_mask].push_back(whole);
        }
        if (report.status == rules::row_dead || report.status == rules::row_noisy) {
            found[report.status == rules::row_dead ? "dead" : "noisy"].push_back(whole);
        } else if (report.faults > 0) {
            add_findings(packed.findings[row], row_channels[row], ticks, ratio, found);
        }
    }
    std::vector<ChannelMask> masks;
    for (auto& [name, spans] : found) {
        join_spans(spans);
        masks.push_back({std::string(name), spans});
    }
    return masks;
}

std::vector<std::string> doubts_about(ChargeFrame const& result, PackedCharge const& packed, AnodePlan const& plan,
                                      int ident)
{
    std::vector<std::string> doubts;
    if (std::ranges::any_of(packed.reports,
                            [](RowReport const& row) { return row.overflows != 0 || !std::isfinite(row.threshold); })) {
        doubts.push_back(fmt::format("anode {}: its charge or its thresholds are not finite", ident));
    }
    for (int index = 0; AnodePlan::Plane const& plane : plan.planes) {
        for (std::string const& doubt : doubts_about_plane(packed.reports.subspan(plane.first_row, plane.rows),
                                                           slice_count(result.ticks), plan, index)) {
            doubts.push_back(fmt::format("anode {}, plane {}: {}", ident, plane_names[index], doubt));
        }
        ++index;
    }
    return doubts;
}

} // namespace wirespeed
