#include "steps/deconvolve/deconvolve.hpp"

#include "runtime/dump.hpp"
#include "runtime/gpu/recorder.hpp"
#include "steps/baseline/baseline.hpp"
#include "steps/deconvolve/arguments.hpp"
#include "steps/mask/mask.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

namespace wirespeed::steps {
namespace {

/// In double precision, because an induction plane's response nearly vanishes at some frequencies.
Matrix<Complex> inverse_response(PlanePlan const& plane, int padded_rows)
{
    using Precise = std::complex<double>;
    constexpr double turn = 2 * std::numbers::pi;
    Matrix<double> const& response = plane.anode->planes[plane.index].response;
    std::vector<std::vector<Precise>> strips;
    strips.reserve(response.rows());
    for (int strip = 0; strip < response.rows(); ++strip) {
        strips.push_back(precise_spectrum(response[strip], plane.length));
    }
    std::vector<Precise> delay(plane.bins);
    for (int bin = 0; bin < plane.bins; ++bin) {
        delay[bin] = std::polar(1.0 / plane.recorded_length / padded_rows,
                                -turn * bin * plane.anode->preset.delay / plane.anode->tick / plane.length);
    }
    double const floor = square(plane.preset().response_floor) *
                         std::norm(std::ranges::max(strips[0], {}, [](Precise value) { return std::norm(value); }));

    Matrix<Complex> factors(spectrum_bins(padded_rows), plane.bins);
    for (int row = 0; row < factors.rows(); ++row) {
        double const frequency = static_cast<double>(row) / padded_rows;
        std::vector<Precise> sum = strips[0];
        for (int strip = 1; strip < response.rows(); ++strip) {
            double const both_sides = 2 * std::cos(turn * frequency * strip);
            for (int bin = 0; bin < plane.bins; ++bin) {
                sum[bin] += both_sides * strips[strip][bin];
            }
        }
        double const wire_filter = std::exp(-0.5 * square(frequency / plane.preset().wire_filter_sigma));
        for (int bin = 0; bin < plane.bins; ++bin) {
            if (double const power = std::norm(sum[bin]) + floor; power > 0) {
                factors[row][bin] = Complex(wire_filter / power * delay[bin] * std::conj(sum[bin]));
            }
        }
    }
    return factors;
}

} // namespace

Array<Complex> spectra(PlanePlan const& plane)
{
    return {"spectra", plane.index, plane.padded_rows, plane.bins, aligned_pitch<Complex>(plane.bins)};
}

Step::Arrays Transform::arrays(FrameShape const& shape) const
{
    return with_masks(shape, {.reads = {centred(plane_, shape)}, .writes = {spectra(plane_)}});
}

void Transform::record(gpu::Recorder& gpu) const
{
    gpu::Pitched const source = gpu[centred(plane_, gpu.shape())];
    gpu::Pitched const target = gpu[spectra(plane_)];
    int const bins = spectrum_bins(plane_.recorded_length);
    if (fft_.fits(gpu.card())) {
        gpu.launch(gpu::transform_rows, {source.rows, 1, 0, fft_.shared_bytes()}, {fft_.place(gpu), source, target});
    } else {
        gpu::Pitched const whole = gpu.scratch<Complex>(source.rows, bins, aligned_pitch<Complex>(bins));
        gpu.real_forward(plane_.recorded_length, source, whole);
        gpu.launch(gpu::keep_bins, gpu.over(target), {.source = whole, .spectra = target});
    }
}

void Transform::dump(Dump& dump) const
{
    Matrix<float> const padded = dump.read(centred(plane_, dump.shape()));
    Matrix<float> rows(plane_.rows, padded.columns());
    for (int row = 0; row < plane_.rows; ++row) {
        std::ranges::copy(padded[plane_.padded_row_of[row]], rows[row].begin());
    }
    dump.store("conditioned", plane_.index, rows);
}

Deconvolve::Deconvolve(PlanePlan const& plane) : PlaneStep("deconvolve", plane)
{
    for (PlanePlan::Group const& group : plane.groups) {
        if (!factors_.contains(group.padded_rows)) {
            factors_.emplace(group.padded_rows, inverse_response(plane, group.padded_rows));
            ffts_.try_emplace(group.padded_rows, group.padded_rows);
        }
    }
}

Step::Arrays Deconvolve::arrays(FrameShape const& /*shape*/) const
{
    return {.reads = {spectra(plane_)}};
}

std::vector<Bytes> Deconvolve::tables() const
{
    std::vector<Bytes> all;
    for (auto const& [rows, factors] : factors_) {
        all.push_back(std::as_bytes(factors.flat()));
        all = ffts_.at(rows).tables(all);
    }
    return all;
}

void Deconvolve::record(gpu::Recorder& gpu) const
{
    for (auto group = plane_.groups.begin(); group != plane_.groups.end();) {
        int const size = group->padded_rows;
        gpu::BlockFft const& fft = ffts_.at(size);
        Matrix<Complex> const& factors = factors_.at(size);
        gpu::Pitched const rows = gpu[spectra(plane_).row_range(group->first_padded_row, size)];
        gpu::ResponsePass const pass{
            fft.place(gpu), rows,
            gpu::pitched<Complex>(gpu.table(factors.flat()), factors.rows(), plane_.bins, plane_.bins)};
        if (fft.fits(gpu.card(), gpu::block_bins)) {
            auto const unlike =
                std::find_if(group, plane_.groups.end(), [&](auto const& each) { return each.padded_rows != size; });
            gpu.launch(gpu::deconvolve_bins,
                       {divide_up(plane_.bins, gpu::block_bins), static_cast<int>(unlike - group), 0,
                        fft.shared_bytes(gpu::block_bins)},
                       pass);
            group = unlike;
        } else {
            gpu.across_rows(gpu::FftShape::forward, rows);
            gpu.launch(gpu::divide_by_response, gpu.over(rows), pass);
            gpu.across_rows(gpu::FftShape::inverse, rows);
            ++group;
        }
    }
}

} // namespace wirespeed::steps
