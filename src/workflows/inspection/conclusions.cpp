#include "workflows/inspection/conclusions.hpp"

#include "core/text.hpp"
#include "steps/preset.hpp"
#include "workflows/inspection/waveform.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

namespace wirespeed::inspection {
namespace {

constexpr std::size_t fewest_channels = 8; ///< that a figure is fitted to

struct NoisePoint {
    double length; ///< as a share of the plane's longest
    double electrons;
};

using NoisePoints = PerPlane<std::vector<NoisePoint>>;

NoisePoints noise_points(Survey const& survey, std::span<int const> idents)
{
    NoisePoints points;
    for (int const ident : idents) {
        PerPlane<PlaneSurvey> const& planes = survey.anodes().at(ident);
        for (int plane = 0; plane < plane_count; ++plane) {
            double const longest = planes[plane].longest_mm();
            for (ChannelSurvey const& own : planes[plane].channels) {
                if (own.is_typical() && own.rms() > 0) {
                    points[plane].push_back({own.length_mm / longest, own.rms() / own.counts_per_electron});
                }
            }
        }
    }
    return points;
}

/// What each channel's noise would be on the longest wire.
std::vector<double> at_full_length(std::vector<NoisePoint> const& points, double share_without_wire)
{
    std::vector<double> electrons(points.size());
    std::ranges::transform(points, electrons.begin(), [&](NoisePoint point) {
        return point.electrons / std::lerp(share_without_wire, 1.0, point.length);
    });
    return electrons;
}

/// Whether a plane has both short and long wires among its points.
bool shows_slope(std::vector<NoisePoint> points)
{
    std::ranges::sort(points, {}, &NoisePoint::length);
    return points.size() >= 2 * fewest_channels &&
           points[points.size() - fewest_channels].length - points[fewest_channels - 1].length > 0.25;
}

/// By least absolute deviations, which a few odd channels do not move. Empty if the noise rises faster than any
/// wire explains.
std::optional<double> fitted_share(NoisePoints const& points)
{
    std::pair<double, double> best(INFINITY, 1); // the deviation and the share
    for (int percent = 1; percent <= 100; ++percent) {
        double deviation = 0;
        for (std::vector<NoisePoint> const& plane : points) {
            std::vector<double> const electrons = at_full_length(plane, percent / 100.0);
            for (double const middle = median(electrons); double const value : electrons) {
                deviation += std::abs(std::log(value / middle));
            }
        }
        best = std::min(best, {deviation, percent / 100.0});
    }
    return best.second > 0.01 ? std::optional(best.second) : std::nullopt;
}

std::optional<ExpectedNoise> fitted_noise(NoisePoints const& points, std::optional<ExpectedNoise> const& described)
{
    ExpectedNoise noise = described.value_or(ExpectedNoise{{}, 1});
    if (std::ranges::any_of(points, shows_slope)) {
        noise.share_without_wire = fitted_share(points).value_or(noise.share_without_wire);
    }
    for (int plane = 0; plane < plane_count; ++plane) {
        if (points[plane].size() >= fewest_channels) {
            noise.electrons[plane] =
                std::clamp(std::round(median(at_full_length(points[plane], noise.share_without_wire))), 1.0, 1e6);
        } else if (!described) {
            return std::nullopt;
        }
    }
    return noise;
}

void fit_noise(Survey const& survey, Conclusions& found)
{
    Electronics const& usual = survey.description().usual.electronics;
    std::vector<int> alike;
    for (auto const& [ident, planes] : survey.anodes()) {
        Electronics const& own = survey.description().anode(ident).electronics;
        if (own.gain == usual.gain && own.noise == usual.noise) {
            alike.push_back(ident);
        } else if (auto const noise = fitted_noise(noise_points(survey, std::span(&ident, 1)), own.noise)) {
            found.own_noise[ident] = *noise;
        }
    }
    if (!alike.empty()) {
        found.noise = fitted_noise(noise_points(survey, alike), usual.noise);
    }
}

/// The chain judges a channel by the rest of its plane, so it finds no fault if they are all flat.
std::size_t flat_planes(Survey const& survey)
{
    std::size_t count = 0;
    for (auto const& [ident, planes] : survey.anodes()) {
        count += std::ranges::count(planes, 0.0, &PlaneSurvey::noise_electrons);
    }
    return count;
}

void give_verdict(Survey const& survey, std::string const& preset, Conclusions& found)
{
    Counts const counts = survey.counts();
    bool const screens = std::ranges::all_of(survey.anodes(), [&](auto const& anode) {
        return read_preset(survey.description().anode(anode.first), preset).screening.has_value();
    });
    std::vector<std::string> sentences;
    std::size_t const flat = flat_planes(survey);
    if (flat > 0) {
        sentences.push_back(fmt::format("There is no noise at all on {}.", counted(flat, "plane")));
    }
    if (!screens) {
        sentences.push_back(fmt::format("The preset {} does not look for faulty channels.", preset));
    }
    if (counts.faulty > 0) {
        sentences.push_back(fmt::format("Faults in {} of {}; {} bad in most frames.", counts.faulty,
                                        counted(counts.read, "channel"), counts.mostly_bad));
    } else if (screens && flat == 0) {
        sentences.push_back(
            fmt::format("No {}faults in {}.", counts.listed > 0 ? "new " : "", counted(counts.read, "channel")));
    }
    if (counts.missing > 0) {
        sentences.push_back(fmt::format("The frames lack {}.", counted(counts.missing, "channel")));
    }
    if (!survey.warnings().empty()) {
        sentences.push_back(fmt::format("The chain gave {}.", counted(survey.warnings().size(), "warning")));
    }
    if (found.lines_khz.size() > 6) {
        sentences.push_back(fmt::format("The noise has {} lines.", found.lines_khz.size()));
    } else if (!found.lines_khz.empty()) {
        sentences.push_back(fmt::format("The noise has {} at {} kHz.", found.lines_khz.size() > 1 ? "lines" : "a line",
                                        fmt::join(found.lines_khz, ", ")));
    }
    found.is_good = screens && flat == 0 && counts.faulty == 0 && counts.missing == 0 && survey.warnings().empty();
    found.verdict = fmt::format("{}", fmt::join(sentences, " "));
}

} // namespace

void add_line(std::vector<double>& lines_khz, double khz)
{
    if (std::ranges::none_of(lines_khz, [&](double known) { return std::abs(known - khz) < 1; })) {
        lines_khz.insert(std::ranges::lower_bound(lines_khz, khz), khz);
    }
}

Conclusions conclude(Survey const& survey, std::string const& preset)
{
    Conclusions found;
    fit_noise(survey, found);
    std::vector<Line> lines;
    for (auto const& [ident, planes] : survey.anodes()) {
        for (PlaneSurvey const& plane : planes) {
            std::ranges::copy(plane.lines(), std::back_inserter(lines));
            for (ChannelSurvey const& own : plane.channels) {
                if (own.is_mostly_bad()) {
                    found.bad_channels.push_back(own.channel);
                }
            }
        }
    }
    std::ranges::sort(found.bad_channels);
    std::ranges::sort(lines, std::greater(), &Line::amplitude); // the strongest has the truest frequency
    for (Line const& line : lines) {
        add_line(found.lines_khz, std::round(10 * line.khz) / 10);
    }
    give_verdict(survey, preset, found);
    return found;
}

} // namespace wirespeed::inspection
