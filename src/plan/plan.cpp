#include "plan/plan.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace wirespeed {
namespace {

using PreciseComplex = std::complex<double>;

constexpr double turn = 2 * std::numbers::pi;

/// In double precision, because an induction plane's response nearly vanishes at some frequencies.
Matrix<Complex> make_kernel(Plan const& plan, int plane, int padded_rows)
{
    Matrix<double> const& response = plan.anode->responses[plane];
    Preset const& preset = plan.anode->preset;
    std::vector<std::vector<PreciseComplex>> strips;
    strips.reserve(response.rows());
    for (int strip = 0; strip < response.rows(); ++strip) {
        strips.push_back(precise_spectrum(response[strip], plan.length));
    }
    std::vector<PreciseComplex> delay(plan.bins);
    for (int bin = 0; bin < plan.bins; ++bin) {
        delay[bin] = std::polar(1.0 / plan.recorded_length / padded_rows,
                                -turn * bin * preset.delay / plan.anode->tick / plan.length);
    }

    double const floor =
        square(preset.planes[plane].response_floor) *
        std::norm(std::ranges::max(strips[0], {}, [](PreciseComplex value) { return std::norm(value); }));
    Matrix<Complex> kernel(spectrum_bins(padded_rows), plan.bins);
    for (int row = 0; row < kernel.rows(); ++row) {
        double const frequency = static_cast<double>(row) / padded_rows;
        std::vector<PreciseComplex> sum = strips[0];
        for (int strip = 1; strip < response.rows(); ++strip) {
            double const both_sides = 2 * std::cos(turn * frequency * strip);
            for (int bin = 0; bin < plan.bins; ++bin) {
                sum[bin] += both_sides * strips[strip][bin];
            }
        }
        double const wire_filter = std::exp(-0.5 * square(frequency / preset.planes[plane].wire_filter_sigma));
        for (int bin = 0; bin < plan.bins; ++bin) {
            if (double const power = std::norm(sum[bin]) + floor; power > 0) {
                kernel[row][bin] = Complex(wire_filter / power * delay[bin] * std::conj(sum[bin]));
            }
        }
    }
    return kernel;
}

/// \param span  each sample becomes the mean of this many ticks, from its own onwards
Spectrum sample_filter(Plan const& plan, TimeFilter const& filter, int span)
{
    Spectrum spectrum(plan.bins);
    for (int bin = 0; bin < plan.bins; ++bin) {
        PreciseComplex mean;
        for (int tick = 0; tick < span; ++tick) {
            mean += std::polar(1.0 / span, turn * bin * tick / plan.length);
        }
        spectrum[bin] = Complex(mean * filter(bin / (plan.length * plan.anode->tick)));
    }
    return spectrum;
}

PlanePlan plan_plane(Plan const& plan, int plane)
{
    AnodePlan const& anode = *plan.anode;
    PlanePreset const& preset = anode.preset.planes[plane];
    PlanePlan result{.name = plane_names[plane],
                     .first_row = anode.planes[plane].first_row,
                     .rows = anode.planes[plane].rows(),
                     .threshold = preset.threshold,
                     .rois = preset.rois,
                     .rebaselining = preset.rebaselining};

    int const reach = anode.responses[plane].rows() - 1;
    for (RowGroup const& group : anode.planes[plane].groups) {
        int const padded_rows = group.is_ring ? group.rows : smooth_length(group.rows + 2 * reach);
        result.groups.push_back({group, result.padded_rows, padded_rows, make_kernel(plan, plane, padded_rows)});
        result.padded_rows += padded_rows;
    }
    for (auto const& [name, filter] : preset.filters) {
        result.filters[name] = sample_filter(plan, filter, 1);
    }

    auto const slicing_of = [&](std::string const& filter, Rebin rebin) {
        if (!preset.filters.contains(filter)) {
            refuse("the model needs the filter \"{}\", which the preset does not have for plane {}", filter,
                   result.name);
        }
        auto found = std::ranges::find_if(result.slicings,
                                          [&](Slicing const& s) { return s.filter == filter && s.rebin == rebin; });
        if (found == result.slicings.end()) {
            int const span = rebin == Rebin::mean ? ticks_per_slice : 1;
            found =
                result.slicings.insert(found, {filter, rebin, sample_filter(plan, preset.filters.at(filter), span)});
        }
        return static_cast<int>(found - result.slicings.begin());
    };
    slicing_of("wiener", anode.preset.tight_rebin);
    if (preset.rois == RoiSource::network) {
        std::map<std::string, FeatureKind> const masks = {
            {"tight", FeatureKind::tight}, {"mp2", FeatureKind::mp2}, {"mp3", FeatureKind::mp3}};
        for (NetworkInput const& input : anode.inputs) {
            result.features.push_back(
                input.is_mask() ? Feature{masks.at(input.stage), 0, input.scale}
                                : Feature{FeatureKind::slices, slicing_of(input.stage, input.rebin), input.scale});
        }
    }
    return result;
}

} // namespace

bool PlanePlan::needs_coincidence() const
{
    return std::ranges::any_of(
        features, [](Feature const& f) { return f.kind == FeatureKind::mp2 || f.kind == FeatureKind::mp3; });
}

Plan::Plan(std::shared_ptr<AnodePlan const> anode_plan, int padded_length, TickRatio tick_ratio)
    : anode(std::move(anode_plan)), length(padded_length), ratio(tick_ratio),
      recorded_length(length / ratio.processed * ratio.recorded),
      bins(static_cast<int>(
          std::min<double>(std::ceil(anode->preset.bandwidth * anode->tick * length), spectrum_bins(recorded_length))))
{
    for (int plane = 0; plane < plane_count; ++plane) {
        planes[plane] = plan_plane(*this, plane);
    }
}

int Plan::sliced_rows(int plane) const
{
    int rows = 0;
    for (PlanePlan const& earlier : std::span(planes).first(plane)) {
        rows += static_cast<int>(earlier.slicings.size()) * earlier.rows;
    }
    return rows;
}

int Plan::padded_rows(int plane) const
{
    int rows = 0;
    for (PlanePlan const& earlier : std::span(planes).first(plane)) {
        rows += earlier.padded_rows;
    }
    return rows;
}

} // namespace wirespeed
