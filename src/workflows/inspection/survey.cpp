#include "workflows/inspection/survey.hpp"

#include "core/check.hpp"
#include "core/masks.hpp"
#include "detector/channels.hpp"
#include "engine/masking.hpp"
#include "workflows/inspection/waveform.hpp"

#include <algorithm>
#include <set>

namespace wirespeed::inspection {

/// One frame and its result, indexed by channel.
struct Survey::Frame {
    Frame(FrameInfo const& info, Samples const& samples, ChargeFrame const& result)
        : adc(samples), masked_before(bad_columns(info, samples.ticks)),
          masked_after(bad_columns(result.info, result.ticks)), result_ticks(result.ticks)
    {
        for (int row = 0; row < adc.rows; ++row) {
            rows.emplace(info.channels[row], row);
        }
        for (Roi const& roi : result.rois) {
            lit_ticks[result.info.channels[roi.row]] += roi.ticks;
        }
        for (Reason const& reason : reasons) {
            for (MaskedSpan const& span : reason.name == masked ? std::span(std::as_const(masked_before))
                                                                : spans_of(result.info.masks, reason.name)) {
                found[span.channel].insert(reason.name);
            }
        }
    }

    /// With a NaN for each masked sample.
    void copy(std::int32_t channel, std::span<float> target) const
    {
        adc.visit([&](auto const* data) {
            data += rows.at(channel) * adc.row_stride;
            for (int tick = 0; tick < adc.ticks; ++tick) {
                auto const sample = static_cast<float>(data[tick * adc.tick_stride]);
                target[tick] = std::isfinite(sample) ? sample : NAN;
            }
        });
        for (MaskedSpan const& span : of_channel(masked_before, channel)) {
            std::fill(target.begin() + span.first_tick, target.begin() + span.end_tick, NAN);
        }
    }

    /// Adds the channel's reasons to its survey, and says whether the chain found it bad.
    bool judge(ChannelSurvey& own) const
    {
        auto const named = found.find(own.channel);
        if (own.is_listed || named == found.end()) {
            return false;
        }
        bool has_fault = false;
        for (std::string_view const name : named->second) {
            ++own.frames_by_reason[name];
            has_fault = has_fault || (name != saturated && name != masked);
        }
        int lost = 0;
        for (MaskedSpan const& span : of_channel(masked_after, own.channel)) {
            lost += span.end_tick - span.first_tick;
        }
        return has_fault && lost > result_ticks / 2;
    }

    /// Whether so much of the channel has charge that some of it will pass for noise.
    bool is_busy(std::int32_t channel) const
    {
        return lit_ticks.contains(channel) && lit_ticks.at(channel) > result_ticks / 4;
    }

    Samples adc;
    std::vector<MaskedSpan> masked_before;
    std::vector<MaskedSpan> masked_after;
    int result_ticks;
    std::unordered_map<std::int32_t, int> rows;
    std::unordered_map<std::int32_t, int> lit_ticks; ///< in ROIs
    std::map<std::int32_t, std::set<std::string_view>> found;
};

double PlaneSurvey::longest_mm() const
{
    return std::ranges::max_element(channels, {}, &ChannelSurvey::length_mm)->length_mm;
}

double PlaneSurvey::median_of(std::function<double(ChannelSurvey const&)> const& figure) const
{
    std::vector<double> values;
    for (ChannelSurvey const& own : channels) {
        if (own.is_typical() && !std::isnan(figure(own))) {
            values.push_back(figure(own));
        }
    }
    return median(std::move(values));
}

double PlaneSurvey::noise_electrons() const
{
    return median_of([](ChannelSurvey const& own) { return own.rms() / own.counts_per_electron; });
}

void Counts::add(PlaneSurvey const& plane)
{
    for (ChannelSurvey const& own : plane.channels) {
        ++(own.frames > 0 ? read : missing);
        listed += own.frames > 0 && own.is_listed ? 1 : 0;
        faulty += own.is_faulty() ? 1 : 0;
        mostly_bad += own.is_mostly_bad() ? 1 : 0;
    }
}

Counts Survey::counts() const
{
    Counts counts;
    for (auto const& [ident, planes] : anodes_) {
        std::ranges::for_each(planes, [&](PlaneSurvey const& plane) { counts.add(plane); });
    }
    return counts;
}

void Survey::add(FrameInfo const& info, Samples const& adc, ChargeFrame const& result)
{
    ++frames_;
    for (std::string const& warning : std::set(result.warnings.begin(), result.warnings.end())) {
        ++warnings_[warning];
    }
    std::set<int> idents;
    for (std::int32_t const channel : result.info.channels) {
        idents.insert(detector_.ident_of(channel));
    }
    Frame const frame(info, adc, result);
    for (int const ident : idents) {
        double const tick_ns =
            description().anode(ident).electronics.tick * description().ratio_of(ident, info.tick_ns).stretch();
        if (double const before = ticks_ns_.try_emplace(ident, tick_ns).first->second; before != tick_ns) {
            refuse("its tick is {:g} ns, but that of the frames before it is {:g} ns (inspect them apart)", tick_ns,
                   before);
        }
        if (!anodes_.contains(ident)) {
            anodes_.emplace(ident, blank_anode(ident));
        }
        for (PlaneSurvey& plane : anodes_.at(ident)) {
            add_plane(frame, tick_ns, plane);
        }
    }
}

PerPlane<PlaneSurvey> Survey::blank_anode(int ident) const
{
    Anode const& anode = detector_.anode(ident);
    std::vector<double> const expected = expected_noise(detector_, ident);
    Electronics const& electronics = description().anode(ident).electronics;
    PerPlane<PlaneSurvey> planes;
    for (int plane = 0; plane < plane_count; ++plane) {
        PlaneRows const& rows = anode.planes[plane];
        std::vector<double> const lengths = anode.conductor_lengths(plane);
        for (int row = 0; row < rows.rows(); ++row) {
            auto const calibration = description().calibration.find(rows.channels[row]);
            double const gain = calibration != description().calibration.end() ? calibration->second.gain : 1;
            planes[plane].channels.push_back({.channel = rows.channels[row],
                                              .length_mm = lengths[row],
                                              .counts_per_electron = gain * electronics.counts_per_electron(),
                                              .expected_rms = expected.empty() ? NAN : expected[rows.first_row + row],
                                              .is_listed = description().bad_channels.contains(rows.channels[row])});
        }
        std::ranges::sort(planes[plane].channels, {}, &ChannelSurvey::channel);
        if (electronics.noise) {
            planes[plane].bare_electrons = electronics.noise->share_without_wire * electronics.noise->electrons[plane];
        }
    }
    return planes;
}

void Survey::add_plane(Frame const& frame, double tick_ns, PlaneSurvey& plane)
{
    std::vector<ChannelSurvey*> present;
    std::vector<std::int32_t> channels;
    for (ChannelSurvey& own : plane.channels) {
        if (frame.rows.contains(own.channel)) {
            present.push_back(&own);
            channels.push_back(own.channel);
        }
    }
    if (present.empty()) {
        return;
    }
    Matrix<float> noise(static_cast<int>(present.size()), frame.adc.ticks);
    std::vector<std::optional<Level>> levels(present.size());
    threads_.for_each(noise.rows(), [&](int row, int /*slot*/) {
        frame.copy(channels[row], noise[row]);
        levels[row] = isolate_noise(noise[row]);
    });

    MeanSpectrum& spectrum = plane.spectrum ? *plane.spectrum : plane.spectrum.emplace(frame.adc.ticks, tick_ns);
    for (int row = 0; row < noise.rows(); ++row) {
        ChannelSurvey& own = *present[row];
        bool const is_bad = frame.judge(own);
        ++own.frames;
        if (std::optional<Level> const& level = levels[row]) {
            ++own.measured_frames;
            own.bad_frames += is_bad ? 1 : 0;
            own.pedestal_sum += level->pedestal;
            own.variance_sum += square(level->rms);
            if (!is_bad && !own.is_listed && !frame.is_busy(own.channel)) {
                spectrum.add(noise[row]);
            }
        }
    }
    plane.correlation.add(channels, noise.view(), threads_);
}

} // namespace wirespeed::inspection
